#include "core/data/zip_archive.h"

#include <zip.h>

#include "core/layers/wording.h"

namespace espalier {
namespace {

constexpr int64_t kMostEntries = 100'000;

[[noreturn]] void throwDamaged() {
    throw Error("it is cut off, damaged or locked with a password. Save or copy it again.");
}

}  // namespace

ZipArchive::ZipArchive(const Path& path)
    : archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
    if (!archive_) throwDamaged();
    const int64_t count = zip_get_num_entries(archive_.get(), 0);
    if (count > kMostEntries) throw Error("it has more than the limit of {} parts.", kMostEntries);
    for (int64_t place = 0; place < count; ++place) {
        zip_stat_t entry;
        if (zip_stat_index(archive_.get(), place, 0, &entry) != 0) throwDamaged();
        entries_[entry.name] = entry.size;
    }
}

ReadBytes ZipArchive::open(const std::string& name) const {
    const auto entry = entries_.find(name);
    if (entry == entries_.end()) throw Error("it lacks its part {}. Save or copy it again.", inQuotes(name));
    zip_file_t* opened = zip_fopen(archive_.get(), name.c_str(), 0);
    if (opened == nullptr) throwDamaged();
    return [file = std::shared_ptr<zip_file_t>(opened, zip_fclose), left = entry->second](
               void* to, size_t bytes) mutable {
        const zip_int64_t got = zip_fread(file.get(), to, bytes);
        if (got < 0 || static_cast<uint64_t>(got) > left) throwDamaged();
        left -= got;
        return static_cast<size_t>(got);
    };
}

bool isZipArchive(const Path& path) { return firstBytes(path, 4) == "PK\3\4"; }

}  // namespace espalier
