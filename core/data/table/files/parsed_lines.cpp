#include "core/data/table/files/parsed_lines.h"

#include <atomic>

#include "core/base/parallel.h"

namespace espalier {

bool ParsedLines::parse(std::span<const std::string_view> lines, char separator, size_t width,
                        const std::function<bool(Cells)>& isOrdinary,
                        const std::function<void()>& meanwhile) {
    constexpr int64_t kLinesInAShare = 128;
    count_ = std::ssize(lines);
    // An odd number of cache lines keeps the columns out of each other's cache sets.
    stride_ = count_ < kLinesInAShare ? count_ : roundUp(count_, kLinesInAShare) + 72;
    values_.resize(std::max(values_.size(), stride_ * width));
    spellings_.resize(values_.size());
    texts_.resize(values_.size());
    const int64_t share = std::clamp<int64_t>(count_ / 8, 1, kLinesInAShare);
    std::atomic<bool> ordinary = true;
    forEachInParallel(1 + divideUp(count_, share), [&](int64_t task) {
        if (task == 0) return meanwhile();
        std::vector<std::string_view> texts(width);
        std::vector<Column::Cell> cells(width);
        for (int64_t row = (task - 1) * share; ordinary && row < std::min(count_, task * share); ++row) {
            const std::string_view line = lines[row].substr(0, lines[row].find_last_not_of("\r\n") + 1);
            if (!Column::parseLine(line, separator, texts, cells) || !isOrdinary(texts)) {
                ordinary = false;
                return;
            }
            double* value = &values_[row];
            uint8_t* spelling = &spellings_[row];
            const int64_t stride = stride_;
            for (int64_t index = 0; const Column::Cell cell : cells) {
                value[index * stride] = cell.value;
                spelling[index * stride] = cell.spelling;
                if (cell.isWord()) texts_[index * stride + row] = texts[index];
                ++index;
            }
        }
    });
    return ordinary;
}

void ParsedLines::appendTo(std::vector<Column>& columns) const {
    forEachInParallel(std::ssize(columns), [&](int64_t index) {
        Column& column = columns[index];
        for (int64_t cell = index * stride_, end = cell + count_; cell < end;) {
            const int64_t first = cell;
            while (cell < end && !Column::Cell{0, spellings_[cell]}.isWord()) ++cell;
            if (cell > first) {
                column.appendParsed(std::span(values_).subspan(first, cell - first),
                                    std::span(spellings_).subspan(first, cell - first));
                continue;
            }
            const std::string_view text = texts_[cell++], word = trimmed(text);
            column.appendWord(word);
            if (!word.empty() && word.size() != text.size()) column.notePadded(text);
        }
    });
}

}  // namespace espalier
