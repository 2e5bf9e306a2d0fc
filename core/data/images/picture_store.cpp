#include "core/data/images/picture_store.h"

#include <QSaveFile>
#include <QStandardPaths>
#include <algorithm>
#include <cstring>
#include <thread>
#include <unordered_map>

#include <sys/stat.h>
#include <unistd.h>

#include "core/data/images/picture.h"
#include "core/data/parallel.h"
#include "core/graph/random.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMostBytesInMemory = 64 << 20;
constexpr int64_t kLargestFile = 1000 << 20;
/// Part of each stamp, to be raised whenever decoding changes.
constexpr uint64_t kDecodingVersion = 1;

uint64_t stampOf(const Path& file) {
    struct stat status{};
    uint64_t stamp = mix(hashBytes(file.native()), kDecodingVersion);
    if (stat(file.c_str(), &status) != 0) return stamp;
    // A copy can keep a file's size and time of modification, but not its time of change.
    for (const int64_t part : {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                               status.st_ctim.tv_sec, status.st_ctim.tv_nsec})
        stamp = mix(stamp, part);
    return stamp;
}

[[noreturn]] void throwUnwritable(const Path& folder) {
    throw Error("the cache of pictures in {} cannot be written. Make room there, or set XDG_CACHE_HOME to "
                "another folder.",
                named(folder));
}

Path cacheFolder() {
    Path folder = Path(QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation).toStdString()) /
                  "espalier/pictures";
    std::error_code problem;
    fs::create_directories(folder, problem);
    if (!problem) fs::permissions(folder, fs::perms::owner_all, problem);
    if (problem) throwUnwritable(folder);
    return folder;
}

/// Removes the files that were used longest ago. A program that has one open keeps it until it is done.
void shrinkTo(const Path& folder, double bytes) {
    std::error_code ignored;
    std::vector<std::pair<fs::file_time_type, Path>> files;
    for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
        if (file.path().extension() == ".pixels")
            files.emplace_back(file.last_write_time(ignored), file.path());
    }
    std::ranges::sort(files, std::greater());
    for (const auto& [time, file] : files) {
        bytes -= static_cast<double>(fs::file_size(file, ignored));
        if (bytes < 0) fs::remove(file, ignored);
    }
}

}  // namespace

PictureStore::PictureStore(const std::vector<Path>& files, Shape shape, const Path& set, double cacheBytes,
                           const OnProgress& onProgress)
    : shape_(std::move(shape)), entries_(files.size()) {
    forEachInParallel(std::ssize(files), [&](int64_t row) { entries_[row].stamp = stampOf(files[row]); });
    const int64_t bytes = std::ssize(files) * slotBytes();
    if (bytes <= kMostBytesInMemory) {
        memory_.reserve(bytes);
        fill(
            files, {}, [&](const Slot& slot) { memory_.insert(memory_.end(), slot.begin(), slot.end()); },
            onProgress);
        return;
    }
    if (static_cast<double>(bytes) > cacheBytes) {
        throw Error("{} of {} take {:.1f} GB, and the cache is limited to {:g} GB. Lower data.size, or raise "
                    "data.cache_gb.",
                    counted(std::ssize(files), "picture"), describe(shape_), static_cast<double>(bytes) / 1e9,
                    cacheBytes / 1e9);
    }
    const std::string name =
        fmt::format("{:016x}.pixels", hashBytes(fs::absolute(set).native() + describe(shape_)));
    useCache(files, cacheFolder() / name, cacheBytes - static_cast<double>(bytes), onProgress);
}

int64_t PictureStore::slotBytes() const {
    return static_cast<int64_t>(sizeof(Entry) + elementCount(shape_) * sizeof(uint16_t));
}

void PictureStore::readCache(void* to, int64_t offset, int64_t bytes) const {
    // Read and not mapped, so that the memory in use stays bounded.
    if (pread(cache_.handle(), to, bytes, offset) != bytes)
        throw Error("the cache file {} cannot be read. Delete it, and load the data again.",
                    named(cache_.fileName().toStdString()));
}

std::vector<PictureStore::Entry> PictureStore::cachedEntries() const {
    std::vector<Entry> cached(cache_.isOpen() ? cache_.size() / slotBytes() : 0);
    for (int64_t slot = 0; slot < std::ssize(cached); ++slot)
        readCache(&cached[slot], slot * slotBytes(), sizeof(Entry));
    return cached;
}

PictureStore::Slot PictureStore::decode(const Path& file, uint64_t stamp, std::string& failure) const {
    Slot slot(slotBytes());
    Entry entry{stamp};
    try {
        std::error_code ignored;
        QFile opened(QFile::decodeName(file.c_str()));
        if (!fs::is_regular_file(file, ignored)) throw Error("there is no such file");
        if (!opened.open(QIODevice::ReadOnly))
            throw Error("it cannot be opened ({})", opened.errorString().toStdString());
        if (opened.size() > kLargestFile)
            throw Error("it is larger than the limit of {} MB", kLargestFile >> 20);
        const QByteArray bytes = opened.readAll();
        const std::vector<uint16_t> levels = decodePicture(bytes, shape_);
        std::memcpy(&slot[sizeof(Entry)], levels.data(), slot.size() - sizeof(Entry));
        entry.bytesHash = hashBytes({bytes.constData(), static_cast<size_t>(bytes.size())}) | 1;
        entry.pixelsHash = hashBytes({&slot[sizeof(Entry)], slot.size() - sizeof(Entry)});
    } catch (const Error& error) {
        failure = error.what();
    }
    std::memcpy(slot.data(), &entry, sizeof(Entry));
    return slot;
}

void PictureStore::fill(const std::vector<Path>& files, const std::vector<Entry>& cached, const Write& write,
                        const OnProgress& onProgress) {
    std::unordered_map<uint64_t, int64_t> slotOfStamp;
    for (int64_t slot = 0; slot < std::ssize(cached); ++slot) {
        if (cached[slot].bytesHash != 0) slotOfStamp[cached[slot].stamp] = slot;
    }
    const int64_t atOnce = 16 * std::max<int64_t>(1, std::thread::hardware_concurrency());
    for (int64_t first = 0; first < std::ssize(files); first += atOnce) {
        if (onProgress) onProgress(static_cast<double>(first) / static_cast<double>(files.size()));
        std::vector<Slot> batch(std::min(atOnce, std::ssize(files) - first));
        std::vector<std::string> failures(batch.size());
        forEachInParallel(std::ssize(batch), [&](int64_t place) {
            const uint64_t stamp = entries_[first + place].stamp;
            if (const auto known = slotOfStamp.find(stamp); known != slotOfStamp.end()) {
                batch[place].resize(slotBytes());
                readCache(batch[place].data(), known->second * slotBytes(), slotBytes());
            } else {
                batch[place] = decode(files[first + place], stamp, failures[place]);
            }
        });
        for (int64_t place = 0; place < std::ssize(batch); ++place) {
            std::memcpy(&entries_[first + place], batch[place].data(), sizeof(Entry));
            if (!failures[place].empty()) failures_[static_cast<int32_t>(first + place)] = failures[place];
            write(batch[place]);
        }
    }
}

void PictureStore::useCache(const std::vector<Path>& files, const Path& path, double otherBytes,
                            const OnProgress& onProgress) {
    const auto isCurrent = [&](const std::vector<Entry>& cached) {
        return std::ranges::equal(cached, entries_, {}, &Entry::stamp, &Entry::stamp);
    };
    std::error_code ignored;
    cache_.setFileName(QFile::decodeName(path.c_str()));
    const std::vector<Entry> cached =
        cache_.open(QIODevice::ReadOnly) ? cachedEntries() : std::vector<Entry>();
    bool current = isCurrent(cached);
    // The reasons are not stored, and what kept a file from being read may have passed.
    for (int32_t row = 0; current && row < std::ssize(cached); ++row) {
        if (cached[row].bytesHash != 0) continue;
        decode(files[row], 0, failures_[row]);
        current = !failures_[row].empty();
    }
    if (current) {
        entries_ = cached;
        fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
        return;
    }
    failures_.clear();
    fs::remove(path, ignored);
    shrinkTo(path.parent_path(), otherBytes);
    QSaveFile fresh(cache_.fileName());
    if (!fresh.open(QIODevice::WriteOnly)) throwUnwritable(path.parent_path());
    fill(
        files, cached,
        [&](const Slot& slot) {
            if (fresh.write(slot.data(), std::ssize(slot)) != std::ssize(slot))
                throwUnwritable(path.parent_path());
        },
        onProgress);
    cache_.close();
    if (!fresh.commit() || !cache_.open(QIODevice::ReadOnly)) throwUnwritable(path.parent_path());
    if (!isCurrent(cachedEntries()))
        throw Error("the pictures changed while they were read. Load them again.");
}

void PictureStore::read(int32_t row, std::span<float> out) const {
    // The levels are put in the back half of the floats' own memory, and widened from the front.
    const auto bytes = static_cast<int64_t>(out.size() * sizeof(uint16_t));
    char* levels = reinterpret_cast<char*>(out.data()) + bytes;
    const auto offset = static_cast<int64_t>(row * slotBytes() + sizeof(Entry));
    if (cache_.isOpen()) {
        readCache(levels, offset, bytes);
    } else {
        std::memcpy(levels, &memory_[offset], bytes);
    }
    for (float& value : out) {
        uint16_t level = 0;
        std::memcpy(&level, levels, sizeof(level));
        levels += sizeof(level);
        value = level * (1 / kFullLevel);
    }
}

}  // namespace espalier
