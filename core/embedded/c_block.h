// The statements of a C function while they are written, with indices whose ranges are known.
#pragma once

#include <array>
#include <map>
#include <string>

#include "core/base/types.h"

namespace espalier {

/// A whole number plus multiples of some counters.
struct Index {
    int64_t offset = 0;
    std::map<int, int64_t> terms;

    int64_t factorOf(int counter) const { return terms.contains(counter) ? terms.at(counter) : 0; }
    std::string text() const;

    auto operator<=>(const Index&) const = default;
};

Index operator+(Index index, const Index& other);
Index operator+(Index index, int64_t number);
Index operator*(Index index, int64_t factor);

using Subscripts = std::vector<Index>;

/// The counter `row`.
constexpr int kRow = 0;

class CBlock {
public:
    /// From 0 to before `length`. One of length 1 is just 0.
    Index newCounter(int64_t length);
    /// Does nothing for such a 0.
    void openLoop(const Index& counter);
    /// A counter that has this value, from 0 to before `length`.
    Index derive(const std::string& expression, int64_t length);
    int64_t lengthOf(const Index& counter) const {
        return counter.terms.empty() ? 1 : lengths_[counter.terms.begin()->first];
    }
    /// The least and the greatest value, if the row is 0.
    std::array<int64_t, 2> rangeOf(const Index& index) const;

    void line(const std::string& statement);
    /// `head` may be an `if`.
    void open(const std::string& head);
    size_t depth() const { return known_.size(); }
    void closeTo(size_t depth);

    /// Each returns the new name.
    std::string define(const char* type, const std::string& expression);
    std::string variable(const char* type, const std::string& start);

    using Key = std::pair<int, Subscripts>;
    /// Null unless it was remembered in a block that is still open.
    const std::string* recall(const Key& key) const;
    void remember(const Key& key, const std::string& name) { known_.back()[key] = name; }

    const std::string& text() const { return text_; }

private:
    std::string text_;
    Integers lengths_{1};
    int names_ = 0;
    std::vector<std::map<Key, std::string>> known_{1};
};

/// A float literal.
std::string cNumber(double value);

}  // namespace espalier
