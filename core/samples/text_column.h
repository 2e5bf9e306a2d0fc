// A named column of text, held in one piece.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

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
    size_t bytes() const { return text_.size(); }

private:
    std::string text_;
    std::vector<uint32_t> ends_;
};

}  // namespace espalier
