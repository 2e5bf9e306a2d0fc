// A table as it stands in its file: named columns of text.
#pragma once

#include "core/project/problem.h"
#include "core/project/project.h"
#include "core/steps/text_column.h"

namespace espalier {

struct TextTable {
    std::vector<TextColumn> columns;
    /// Where each row begins in the file, counted from 1.
    std::vector<int32_t> lines;
    char separator = ',';
    bool hasHeader = true;
    std::vector<Problem> notes;

    int32_t rows() const { return static_cast<int32_t>(lines.size()); }
};

/// Reads separated text. What `options` leave as "auto" is worked out from the file.
TextTable readCsv(const Path& path, const Settings& options);

}  // namespace espalier
