#include "core/data/io/zip_archive.h"

#include <zip.h>

#include "core/base/text.h"

namespace espalier {
namespace {

constexpr int64_t kMostEntries = 100'000;

[[noreturn]] void throwDamaged() {
    throw Error("it is cut off, damaged or locked with a password. Save or copy it again.");
}

/// What libzip writes to, in place of a file of its own, which it would not sync.
struct Sink {
    PendingFile& file;
    const OnProgress& onProgress;
    zip_int64_t offset = 0, size = 0;
    /// An exception must not pass through the library.
    std::exception_ptr failure;
    zip_error_t error{};

    template <class Work>
    bool attempt(Work work) {
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
        return !failure;
    }

    zip_int64_t obey(void* data, zip_uint64_t length, zip_source_cmd_t command) {
        switch (command) {
        case ZIP_SOURCE_SUPPORTS:
            return ZIP_SOURCE_SUPPORTS_WRITABLE;
        case ZIP_SOURCE_STAT:
            *static_cast<zip_stat_t*>(data) = {.valid = ZIP_STAT_SIZE};
            return sizeof(zip_stat_t);
        case ZIP_SOURCE_WRITE:
            if (!attempt([&] { file.write({static_cast<const char*>(data), length}, offset); })) return -1;
            size = std::max(size, offset += static_cast<zip_int64_t>(length));
            return static_cast<zip_int64_t>(length);
        case ZIP_SOURCE_SEEK_WRITE:
            offset = zip_source_seek_compute_offset(offset, size, data, length, &error);
            return offset < 0 ? -1 : 0;
        case ZIP_SOURCE_TELL_WRITE:
            return offset;
        case ZIP_SOURCE_ERROR:
            zip_error_set(&error, ZIP_ER_WRITE, 0);
            return zip_error_to_data(&error, data, length);
        default:
            return 0;
        }
    }
};

}  // namespace

ZipArchive::ZipArchive(const Path& path)
    : archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
    if (!archive_) throwDamaged();
    const int64_t count = zip_get_num_entries(archive_.get(), 0);
    if (count > kMostEntries) throw Error("it has more than the limit of {} parts.", kMostEntries);
    for (int64_t index = 0; index < count; ++index) {
        zip_stat_t entry;
        if (zip_stat_index(archive_.get(), index, 0, &entry) != 0) throwDamaged();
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

void writeZip(PendingFile& zip, const std::map<Path, Path>& files, const OnProgress& onProgress) {
    Sink sink{zip, onProgress};
    const auto obey = [](void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
        return static_cast<Sink*>(state)->obey(data, length, command);
    };
    std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
        zip_open_from_source(zip_source_function_create(obey, &sink, nullptr), ZIP_CREATE | ZIP_TRUNCATE,
                             nullptr),
        zip_discard);
    if (!archive) throw std::bad_alloc();
    const auto fail = [&] { throw Error("the zip cannot be made: {}.", zip_strerror(archive.get())); };
    for (const auto& [name, file] : files) {
        zip_source_t* source = zip_source_file(archive.get(), file.c_str(), 0, 0);
        const zip_int64_t index =
            source == nullptr ? -1 : zip_file_add(archive.get(), name.c_str(), source, 0);
        if (index < 0) {
            zip_source_free(source);
            fail();
        }
        zip_set_file_compression(archive.get(), index, ZIP_CM_DEFLATE, 1);
    }
    const auto report = [](zip_t*, double share, void* state) {
        auto& own = *static_cast<Sink*>(state);
        if (own.onProgress) own.attempt([&] { own.onProgress(share); });
    };
    const auto isCancelled = [](zip_t*, void* state) { return static_cast<Sink*>(state)->failure ? 1 : 0; };
    zip_register_progress_callback_with_state(archive.get(), 0.001, report, nullptr, &sink);
    zip_register_cancel_callback_with_state(archive.get(), isCancelled, nullptr, &sink);
    if (zip_close(archive.get()) == 0) std::ignore = archive.release();
    if (sink.failure) std::rethrow_exception(sink.failure);
    if (archive) fail();
    PendingFile::commit({&zip, 1});
}

bool isZipArchive(const Path& path) { return firstBytes(path, 4) == "PK\3\4"; }

}  // namespace espalier
