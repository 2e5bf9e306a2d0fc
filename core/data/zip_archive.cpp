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

void writeZip(const Path& path, const std::map<Path, Path>& files, const OnProgress& onProgress) {
    std::unique_ptr<zip, void (*)(zip*)> archive(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr),
                                                 zip_discard);
    if (!archive)
        throw Error("{} cannot be written. Check that its folder exists and is yours.", named(path));
    const auto fail = [&] {
        throw Error("{} cannot be written: {}.", named(path), zip_strerror(archive.get()));
    };
    for (const auto& [name, file] : files) {
        zip_source_t* source = zip_source_file(archive.get(), file.c_str(), 0, 0);
        const zip_int64_t place =
            source == nullptr ? -1 : zip_file_add(archive.get(), name.c_str(), source, 0);
        if (place < 0) {
            zip_source_free(source);
            fail();
        }
        zip_set_file_compression(archive.get(), place, ZIP_CM_DEFLATE, 1);
    }
    // An exception must not pass through the library.
    struct Watch {
        const OnProgress& onProgress;
        std::exception_ptr cancellation;
    } watch{onProgress};
    const auto report = [](zip_t*, double share, void* state) {
        auto& own = *static_cast<Watch*>(state);
        try {
            if (own.onProgress) own.onProgress(share);
        } catch (...) {
            own.cancellation = std::current_exception();
        }
    };
    const auto isCancelled = [](zip_t*, void* state) {
        return static_cast<Watch*>(state)->cancellation ? 1 : 0;
    };
    zip_register_progress_callback_with_state(archive.get(), 0.001, report, nullptr, &watch);
    zip_register_cancel_callback_with_state(archive.get(), isCancelled, nullptr, &watch);
    if (zip_close(archive.get()) == 0) {
        std::ignore = archive.release();
        return;
    }
    if (watch.cancellation) std::rethrow_exception(watch.cancellation);
    fail();
}

bool isZipArchive(const Path& path) { return firstBytes(path, 4) == "PK\3\4"; }

}  // namespace espalier
