#include "core/data/images/picture_store.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <thread>
#include <unordered_map>

#include <libdeflate.h>

#include "core/base/parallel.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/images/cache_folder.h"
#include "core/data/images/picture.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;
using Entry = PictureStore::Entry;

static_assert(sizeof(Entry) == 40 + sizeof(Thumbnail), "Padding would enter its checksum.");

constexpr int64_t kMostBytesInMemory = 64 << 20;
/// More would keep the user waiting at each change of a label.
constexpr int64_t kMostBytesDecodedEachTime = 4 << 20;
/// Part of each stamp, to be raised whenever decoding changes.
constexpr uint64_t kDecodingVersion = 3;

/// Also adds its size to `bytes`.
uint64_t stampOf(const Path& file, std::atomic<int64_t>& bytes) {
    const uint64_t stamp = mix(hashBytes(file.native()), kDecodingVersion);
    const auto signs = signsOfChange(file);
    if (!signs) return stamp;
    bytes += signs->front();
    return std::accumulate(signs->begin(), signs->end(), stamp, mix);
}

uint32_t checksum(const void* bytes, size_t count) { return libdeflate_crc32(0, bytes, count); }
uint32_t checksum(const Entry& entry) { return checksum(&entry, offsetof(Entry, ownCheck)); }

/// Some ten times as fast as hashBytes().
uint64_t hashInWords(std::string_view bytes) {
    std::array<uint64_t, 8> lanes{}, words{};
    for (; bytes.size() >= sizeof(words); bytes.remove_prefix(sizeof(words))) {
        std::memcpy(words.data(), bytes.data(), sizeof(words));
        std::ranges::transform(lanes, words, lanes.begin(), mix);
    }
    return std::accumulate(lanes.begin(), lanes.end(), hashBytes(bytes), mix);
}

Entry entryOf(const std::vector<char>& slot) {
    Entry entry;
    std::memcpy(static_cast<void*>(&entry), slot.data(), sizeof(Entry));
    return entry;
}

/// Returns the highest.
float writeLevels(const std::vector<float>& values, char* to) {
    uint16_t highest = 0;
    for (const float value : values) {
        const auto level = static_cast<uint16_t>(nearestLevel(value * kFullLevel));
        std::memcpy(to, &level, sizeof(level));
        to += sizeof(level);
        highest = std::max(highest, level);
    }
    return static_cast<float>(highest) / kFullLevel;
}

}  // namespace

PictureStore::PictureStore(std::vector<Path> files, Shape shape, const Path& set, double cacheBytes,
                           const OnProgress& onProgress)
    : files_(std::move(files)), shape_(std::move(shape)), entries_(files_.size()) {
    std::atomic<bool> anyMeasured = false;
    std::atomic<int64_t> fileBytes = 0;
    forEachInParallel(std::ssize(files_), [&](int64_t row) {
        entries_[row].stamp = stampOf(files_[row], fileBytes);
        if (!anyMeasured && isTiffName(files_[row]) && peekAt(files_[row]).measured) anyMeasured = true;
    });
    floats_ = anyMeasured;
    const int64_t bytes = std::ssize(files_) * slotBytes();
    const bool repaysCache = fileBytes > kMostBytesDecodedEachTime && files_.size() > 1 &&
                             static_cast<double>(bytes) <= cacheBytes &&
                             cacheHasRoom(static_cast<double>(bytes));
    if (bytes <= kMostBytesInMemory && !repaysCache) {
        memory_.resize(bytes);
        fill(
            {}, [&](int64_t row, const Slot& slot) { std::ranges::copy(slot, &memory_[row * slotBytes()]); },
            onProgress);
        return;
    }
    if (static_cast<double>(bytes) > cacheBytes) {
        throw Error("{} of {} take {:.1f} GB, and the cache is limited to {:g} GB. Lower data.size, or raise "
                    "data.cache_gb.",
                    counted(std::ssize(files_), "picture"), describe(shape_),
                    static_cast<double>(bytes) / 1e9, cacheBytes / 1e9);
    }
    const std::string name =
        fmt::format("{:016x}.pixels",
                    hashBytes(fs::absolute(set).native() + describe(shape_) + (floats_ ? " floats" : "")));
    useCache(preparedCacheFolder() / name, cacheBytes - static_cast<double>(bytes), onProgress);
}

int64_t PictureStore::pixelBytes() const {
    return elementCount(shape_) * static_cast<int64_t>(floats_ ? sizeof(float) : sizeof(uint16_t));
}

bool PictureStore::readCachedPixels(int64_t slot, const Entry& entry, char* to) const {
    // Read and not mapped, so that the memory in use stays bounded.
    return cache_.read(to, (slot + 1) * slotBytes() - pixelBytes(), pixelBytes()) &&
           checksum(to, pixelBytes()) == entry.pixelsCheck;
}

std::vector<Entry> PictureStore::cachedEntries() const {
    std::vector<Entry> cached(cache_.size() / slotBytes());
    for (int64_t slot = 0; slot < std::ssize(cached); ++slot) {
        Entry& entry = cached[slot];
        if (!cache_.read(&entry, slot * slotBytes(), sizeof(Entry)) || checksum(entry) != entry.ownCheck)
            entry = {};
    }
    return cached;
}

PictureStore::Slot PictureStore::decode(int64_t row, std::string& failure) const {
    Slot slot(slotBytes());
    char* pixels = &slot[sizeof(Entry)];
    Entry entry{entries_[row].stamp};
    try {
        const QByteArray bytes = pictureBytes(files_[row]);
        const Picture picture = decodePicture(bytes, shape_);
        if (picture.measured && !floats_) throw Error("it is a TIFF under another ending; rename it to .tif");
        if (floats_) {
            std::memcpy(pixels, picture.values.data(), pixelBytes());
            for (const float value : picture.values) entry.peak = std::max(entry.peak, std::abs(value));
        } else {
            entry.peak = writeLevels(picture.values, pixels);
        }
        entry.bytesHash = hashBytes({bytes.constData(), static_cast<size_t>(bytes.size())}) | 1;
        entry.pixelsHash = hashInWords({pixels, static_cast<size_t>(pixelBytes())});

        entry.pages = picture.pages;
        entry.thumbnail = thumbnailOf(picture.values, shape_, entry.peak);
        entry.asStored = picture.asStored ? 1 : 0;
    } catch (const Error& error) {
        failure = error.what();
    }
    entry.pixelsCheck = checksum(pixels, pixelBytes());
    entry.ownCheck = checksum(entry);
    std::memcpy(slot.data(), &entry, sizeof(Entry));
    return slot;
}

void PictureStore::fill(const std::vector<Entry>& cached, const Write& write, const OnProgress& onProgress) {
    std::unordered_map<uint64_t, int64_t> slotOfStamp;
    for (int64_t slot = 0; slot < std::ssize(cached); ++slot) {
        if (cached[slot].bytesHash != 0) slotOfStamp[cached[slot].stamp] = slot;
    }
    const auto slotFor = [&](int64_t row, std::string& failure) {
        if (const auto known = slotOfStamp.find(entries_[row].stamp); known != slotOfStamp.end()) {
            Slot slot(slotBytes());
            std::memcpy(slot.data(), &cached[known->second], sizeof(Entry));
            if (readCachedPixels(known->second, cached[known->second], &slot[sizeof(Entry)])) return slot;
        }
        return decode(row, failure);
    };
    const int64_t atOnce = 16 * std::max<int64_t>(1, std::thread::hardware_concurrency());
    for (int64_t first = 0; first < std::ssize(files_); first += atOnce) {
        if (onProgress) onProgress(static_cast<double>(first) / static_cast<double>(files_.size()));
        std::vector<std::string> failures(std::min(atOnce, std::ssize(files_) - first));
        forEachInParallel(std::ssize(failures), [&](int64_t index) {
            const Slot slot = slotFor(first + index, failures[index]);
            entries_[first + index] = entryOf(slot);
            write(first + index, slot);
        });
        for (int64_t index = 0; index < std::ssize(failures); ++index) {
            if (!failures[index].empty()) failures_[static_cast<int32_t>(first + index)] = failures[index];
        }
    }
}

void PictureStore::useCache(const Path& path, double otherBytes, const OnProgress& onProgress) {
    std::error_code ignored;
    cache_ = FileDescriptor(path, FileDescriptor::Use::Change);
    const std::vector<Entry> cached = cachedEntries();
    bool current = std::ranges::equal(cached, entries_, {}, &Entry::stamp, &Entry::stamp);
    // The reasons are not stored, and what kept a file from being read may have passed.
    for (int32_t row = 0; current && row < std::ssize(cached); ++row) {
        if (cached[row].bytesHash != 0) continue;
        decode(row, failures_[row]);
        current = !failures_[row].empty();
    }
    if (current) {
        entries_ = cached;
        fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
        return;
    }
    failures_.clear();
    fs::remove(path, ignored);
    shrinkCacheFolder(path.parent_path(), otherBytes);
    NewCacheFile fresh(path);
    fill(
        cached,
        [&](int64_t row, const Slot& slot) { fresh.write(slot.data(), row * slotBytes(), slotBytes()); },
        onProgress);
    cache_ = fresh.finish();
}

void PictureStore::mendCache(int32_t row, char* pixels) const {
    std::string failure;
    const Slot slot = decode(row, failure);
    if (entryOf(slot).bytesHash != entries_[row].bytesHash)
        throw Error("the cached copy of {} is damaged, and the file has changed since it was read. Load the "
                    "data again.",
                    named(files_[row]));
    std::memcpy(pixels, &slot[sizeof(Entry)], pixelBytes());
    cache_.write(slot.data(), row * slotBytes(), slotBytes());  // If it fails, the next read mends it again.
}

void PictureStore::read(int32_t row, std::span<std::byte> out) const {
    char* pixels = reinterpret_cast<char*>(out.data());
    if (!cache_.isOpen()) {
        std::memcpy(pixels, &memory_[row * slotBytes() + sizeof(Entry)], pixelBytes());
    } else if (!readCachedPixels(row, entries_[row], pixels)) {
        mendCache(row, pixels);
    }
}

}  // namespace espalier
