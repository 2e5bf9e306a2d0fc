// Relabels and excludes samples. Each change is one edit of the project, and the user's files are not
// touched.
#pragma once

#include "ui/document/document.h"

namespace espalier::ui {

/// By row of the document's data.
void relabel(Document& document, const std::map<int32_t, std::string>& labels);
/// It can then be given by a key, though no picture has it yet. Returns the class, in its own spelling if it
/// was there already. Throws if the name would count as missing.
std::string addClass(Document& document, const std::string& name);

/// As the project has them now, which the data that was read may lag behind.
std::set<int32_t> excludedSamples(const Document& document);
/// Adds `rows` to the spec's exclusions, whose rows are `listed`. If all are there, it takes them out
/// instead, and returns true.
bool toggleInList(DataSpec& spec, const Rows& listed, const Table& table, const Rows& rows);
/// The same for pictures, as an edit.
void toggleExclusion(Document& document, const Rows& rows);

/// Where one of `samples`, such as a run's, is in the document's pictures; -1 if it is not there.
int32_t rowInDocument(const Document& document, const Samples& samples, int32_t row);

}  // namespace espalier::ui
