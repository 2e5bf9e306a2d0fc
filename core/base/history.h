// An append-only list whose copies cost nothing.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

namespace espalier {

/// Copies share their items, and each sees only those that it had or has appended. An item never changes, so
/// one thread may read its copy while another appends to its own.
template <class Item>
class History {
public:
    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    const Item* begin() const { return storage_ ? storage_->items.data() : nullptr; }
    const Item* end() const { return begin() + size_; }
    const Item& operator[](size_t index) const { return begin()[index]; }
    const Item& front() const { return *begin(); }
    const Item& back() const { return end()[-1]; }

    void append(Item item) {
        size_t next = size_;
        // The next slot may belong to a longer copy already.
        if (!storage_ || size_ == storage_->items.size() ||
            !storage_->used.compare_exchange_strong(next, size_ + 1)) {
            auto larger = std::make_shared<Storage>();
            larger->items.resize(size_ + size_ / 2 + 16);
            std::copy(begin(), end(), larger->items.begin());
            larger->used = size_ + 1;
            storage_ = std::move(larger);
        }
        storage_->items[size_++] = std::move(item);
    }

    /// The history as it was after `step`, for items that have one.
    History upTo(int64_t step) const {
        History earlier = *this;
        earlier.size_ = std::ranges::upper_bound(begin(), end(), step, {}, &Item::step) - begin();
        return earlier;
    }

private:
    struct Storage {
        std::vector<Item> items;
        std::atomic<size_t> used = 0;
    };

    std::shared_ptr<Storage> storage_;
    size_t size_ = 0;
};

}  // namespace espalier
