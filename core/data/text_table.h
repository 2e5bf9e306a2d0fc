// A table as it stands in its file: named columns of text.
#pragma once

#include "core/project/problem.h"
#include "core/project/project.h"

namespace espalier {

class TextColumn {
public:
    std::string name;

    void append(std::string_view cell) {
        text_ += cell;
        ends_.push_back(static_cast<uint32_t>(text_.size()));
    }
    std::string_view operator[](size_t row) const {
        const uint32_t begin = row == 0 ? 0 : ends_[row - 1];
        return std::string_view(text_).substr(begin, ends_[row] - begin);
    }
    size_t size() const { return ends_.size(); }
    bool isBlank() const { return text_.empty(); }

private:
    std::string text_;
    std::vector<uint32_t> ends_;
};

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
