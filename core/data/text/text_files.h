// Texts that come as plain files: one in each file, or one on each line.
#pragma once

#include "core/data/source.h"

namespace espalier {

/// The .txt files in and below a folder, in natural order.
std::vector<Path> textFilesIn(const Path& folder);
/// Whether most of what it holds are such files, with words in them.
bool holdsTextFiles(const Path& folder);

/// A table of each file's name, its class and its text. The path is a folder or one file.
Table readTextFiles(const Reading& reading);
/// For a model whose only input is a text: the path as a table of that column. None if it is a table already.
std::optional<Table> readBareTexts(const Reading& reading);

}  // namespace espalier
