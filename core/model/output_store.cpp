#include "core/model/output_store.h"

#include <cstring>
#include <thread>

#include <libdeflate.h>

#include "core/base/error.h"
#include "core/base/random.h"

namespace espalier {
namespace {

uint64_t checksumOfRecord(uint64_t key, std::span<const float> values) {
    return mix(key, libdeflate_crc32(0, values.data(), values.size_bytes()));
}

[[noreturn]] void throwStoreFailure() {
    throw Error("the outputs of the frozen layers cannot be kept ({}). Make room in the cache, or set "
                "XDG_CACHE_HOME to another folder.",
                std::strerror(errno));
}

class StoreLock {
public:
    StoreLock(const FileDescriptor& file, const OnProgress& onProgress) : file_(file) {
        while (file.tryLock() == FileDescriptor::Lock::Busy) {
            if (onProgress) onProgress(0);
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
        }
    }
    StoreLock(const StoreLock&) = delete;
    StoreLock& operator=(const StoreLock&) = delete;
    ~StoreLock() { file_.unlock(); }

private:
    const FileDescriptor& file_;
};

}  // namespace

OutputStore::OutputStore(const Path& path, int64_t width)
    : file_(path, path.empty() ? FileDescriptor::Use::Nameless : FileDescriptor::Use::Shared), width_(width) {
    if (!file_.isOpen()) throwStoreFailure();
    file_.touch();  // The cache keeps what was used last.
}

Integers OutputStore::recordsOf(const std::vector<uint64_t>& keys, const Compute& compute,
                                const OnProgress& onProgress) const {
    constexpr int64_t kAbsent = -1;
    std::unordered_map<uint64_t, int64_t> records;
    for (const uint64_t key : keys) records[key] = kAbsent;
    std::vector<float> values(width_);
    // A record that a kill has cut short is written over.
    int64_t count = 0;
    const auto catchUp = [&] {
        for (const int64_t end = file_.size() / recordBytes(); count < end; ++count) {
            Header header;
            if (!file_.read(&header, count * recordBytes(), sizeof header)) throwStoreFailure();
            const auto wanted = records.find(header.key);
            if (wanted == records.end()) continue;
            read(count, 0, values);
            if (checksumOfRecord(header.key, values) == header.checksum) wanted->second = count;
        }
    };
    catchUp();
    if (std::ranges::count(std::views::values(records), kAbsent) > 0) {
        const StoreLock lock(file_, onProgress);
        count = std::max<int64_t>(0, count - 1);  // The last may have been read while it was being written.
        catchUp();
        std::vector<size_t> missing;
        std::set<uint64_t> asked;
        for (size_t index = 0; index < keys.size(); ++index) {
            if (records[keys[index]] == kAbsent && asked.insert(keys[index]).second) missing.push_back(index);
        }
        const auto append = [&](size_t index, std::span<const float> computed) {
            const Header header{keys[index], checksumOfRecord(keys[index], computed)};
            const int64_t start = count * recordBytes();
            if (!file_.write(&header, start, sizeof header) ||
                !file_.write(computed.data(), start + int64_t{sizeof header},
                             recordBytes() - int64_t{sizeof header}))
                throwStoreFailure();
            records[header.key] = count++;
        };
        if (!missing.empty()) compute(missing, append);
    }
    Integers found(keys.size());
    std::ranges::transform(keys, found.begin(), [&](uint64_t key) { return records[key]; });
    return found;
}

void OutputStore::read(int64_t record, int64_t first, std::span<float> out) const {
    if (!file_.read(out.data(),
                    record * recordBytes() + static_cast<int64_t>(sizeof(Header) + first * sizeof(float)),
                    static_cast<int64_t>(out.size_bytes())))
        throwStoreFailure();
}

}  // namespace espalier
