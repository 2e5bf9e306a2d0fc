#include "core/model/hdf5_file.h"

#include <QByteArray>
#include <atomic>
#include <fstream>

#include <hdf5.h>
#include <libdeflate.h>

#include "core/base/error.h"

namespace espalier {
namespace {

hid_t createInMemory() {
    prepareHdf5();
    // HDF5 takes files of one name for one file, even in memory.
    static std::atomic<uint64_t> serial;
    const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
    checkedHdf5(H5Pset_fapl_core(access, size_t{1} << 18, false));
    return H5Fcreate(fmt::format("/dev/null/{}", serial++).c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access);
}

/// A slash would start a group.
std::string escaped(const std::string& name) {
    return QByteArray::fromStdString(name).replace('%', "%25").replace('/', "%2F").toStdString();
}

// HDF5 has no checksums on its own records, so the whole file gets one, in the user block that readers skip.
constexpr size_t kUserBlockBytes = 512;
constexpr std::string_view kSealOpening = "Espalier checksum";

std::string sealOf(uint32_t checksum, uintmax_t length) {
    std::string seal =
        fmt::format("{}: CRC-32 {:08x} of the {} bytes after this block\n", kSealOpening, checksum, length);
    seal.resize(kUserBlockBytes);
    return seal;
}

uint32_t extended(uint32_t checksum, std::string_view bytes) {
    return libdeflate_crc32(checksum, bytes.data(), bytes.size());
}

/// Throws if the seal is broken. Files of earlier releases have none.
bool isSealed(const Path& path) {
    std::ifstream file(path, std::ios::binary);
    std::string seal(kUserBlockBytes, '\0');
    file.read(seal.data(), std::ssize(seal));
    if (!seal.starts_with(kSealOpening)) return false;
    uint32_t checksum = 0;
    uintmax_t length = 0;
    for (std::string piece(size_t{1} << 18, '\0'); file; length += file.gcount()) {
        file.read(piece.data(), std::ssize(piece));
        checksum = extended(checksum, std::string_view(piece).substr(0, file.gcount()));
    }
    if (seal != sealOf(checksum, length))
        throw Error("it is cut off or damaged: its checksum does not match. Use another copy.");
    return true;
}

hid_t openForReading(const Path& path) {
    if (!isHdf5(path)) throw Error("it is empty, or not an HDF5 file. Give a run's folder or its .h5 file.");
    return openHdf5(path);
}

herr_t refuseLink(const char*, const char*, const char*, const char*, unsigned*, hid_t, void*) { return -1; }

}  // namespace

Hdf5Writer::Hdf5Writer() : file_(createInMemory()) {}

void Hdf5Writer::add(const std::string& path, int64_t type, const Shape& shape, const void* data) {
    const std::vector<hsize_t> lengths(shape.begin(), shape.end());
    const auto rank = static_cast<int>(shape.size());
    const Hdf5Handle space(H5Screate_simple(rank, lengths.data(), nullptr));
    const Hdf5Handle link(H5Pcreate(H5P_LINK_CREATE));
    checkedHdf5(H5Pset_create_intermediate_group(link, 1));
    checkedHdf5(H5Pset_char_encoding(link, H5T_CSET_UTF8));
    const Hdf5Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    checkedHdf5(H5Pset_obj_track_times(creation, false));
    if (rank > 0 && elementCount(shape) > 0) {
        // A checksum needs chunks, and HDF5 makes a copy of each while it writes it.
        constexpr int64_t kChunkElements = int64_t{1} << 18;
        std::vector<hsize_t> chunk = lengths;
        chunk[0] = std::clamp<int64_t>(kChunkElements / (elementCount(shape) / shape[0]), 1, shape[0]);
        checkedHdf5(H5Pset_chunk(creation, rank, chunk.data()));
        checkedHdf5(H5Pset_fletcher32(creation));
    }
    const Hdf5Handle set(H5Dcreate2(file_, path.c_str(), type, space, link, creation, H5P_DEFAULT));
    if (elementCount(shape) > 0) checkedHdf5(H5Dwrite(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
}

void Hdf5Writer::addText(const std::string& path, std::string_view text) {
    const Hdf5Handle type(H5Tcopy(H5T_C_S1));
    checkedHdf5(H5Tset_size(type, text.size()));
    checkedHdf5(H5Tset_strpad(type, H5T_STR_NULLPAD));
    checkedHdf5(H5Tset_cset(type, H5T_CSET_UTF8));
    add(path, type, {1}, text.data());
}

void Hdf5Writer::addIntegers(const std::string& path, const Rows& values) {
    add(path, H5T_NATIVE_INT32, {std::ssize(values)}, values.data());
}

void Hdf5Writer::addKeys(const std::string& path, const std::vector<uint64_t>& values) {
    add(path, H5T_NATIVE_UINT64, {std::ssize(values)}, values.data());
}

void Hdf5Writer::addArrays(const std::string& group, const NamedArrays& arrays) {
    if (H5Lexists(file_, group.c_str(), H5P_DEFAULT) <= 0) {
        const Hdf5Handle created(H5Gcreate2(file_, group.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    }
    for (const auto& [name, array] : arrays) {
        add(group + "/" + escaped(name), H5T_NATIVE_FLOAT, array.shape, array.values.data());
    }
}

std::string Hdf5Writer::bytes() const {
    checkedHdf5(H5Fflush(file_, H5F_SCOPE_LOCAL));
    const auto length = static_cast<size_t>(checkedHdf5(H5Fget_file_image(file_, nullptr, 0)));
    std::string bytes(kUserBlockBytes + length, '\0');
    checkedHdf5(H5Fget_file_image(file_, &bytes[kUserBlockBytes], length));
    std::ranges::copy(sealOf(extended(0, std::string_view(bytes).substr(kUserBlockBytes)), length),
                      bytes.begin());
    return bytes;
}

Hdf5Reader::Hdf5Reader(const Path& path)
    : isSealed_(isSealed(path)), file_(openForReading(path)), fileBytes_(std::filesystem::file_size(path)) {}

bool Hdf5Reader::has(const std::string& name) const {
    return H5Lexists(file_, name.c_str(), H5P_DEFAULT) > 0;
}

template <class T>
std::pair<Shape, std::vector<T>> Hdf5Reader::read(const std::string& path, int64_t type) const {
    const Hdf5Handle access(H5Pcreate(H5P_DATASET_ACCESS));
    checkedHdf5(H5Pset_elink_cb(access, refuseLink, nullptr));
    const Hdf5Handle set(H5Dopen2(file_, path.c_str(), access));
    const bool plain = isStoredPlainly(set, {H5Z_FILTER_FLETCHER32});
    const Hdf5Handle stored(H5Dget_type(set));
    const Hdf5Handle space(H5Dget_space(set));
    std::vector<hsize_t> lengths(checkedHdf5(H5Sget_simple_extent_ndims(space)));
    checkedHdf5(H5Sget_simple_extent_dims(space, lengths.data(), nullptr));
    const bool isText = type == H5T_C_S1;
    const auto bytes = static_cast<double>(checkedHdf5(H5Sget_simple_extent_npoints(space))) *
                       static_cast<double>(isText ? H5Tget_size(stored) : sizeof(T));
    if (!plain || bytes > static_cast<double>(fileBytes_) || H5Tget_class(stored) != H5Tget_class(type) ||
        H5Tis_variable_str(stored) > 0 || H5Sget_simple_extent_type(space) == H5S_NULL) {
        throw Error("\"{}\" in it is not stored as Espalier stores it. Use the file that Espalier wrote.",
                    path);
    }
    std::vector<T> values(static_cast<size_t>(bytes) / sizeof(T));
    const Hdf5Handle transfer(H5Pcreate(H5P_DATASET_XFER));
    if (isSealed_) checkedHdf5(H5Pset_edc_check(transfer, H5Z_DISABLE_EDC));
    if (!values.empty())
        checkedHdf5(H5Dread(set, isText ? stored : type, H5S_ALL, H5S_ALL, transfer, values.data()));
    return {{lengths.begin(), lengths.end()}, std::move(values)};
}

std::string Hdf5Reader::text(const std::string& path) const {
    const std::vector<char> letters = read<char>(path, H5T_C_S1).second;
    return {letters.begin(), letters.end()};
}

Rows Hdf5Reader::integers(const std::string& path) const {
    return read<int32_t>(path, H5T_NATIVE_INT32).second;
}

std::vector<uint64_t> Hdf5Reader::keys(const std::string& path) const {
    return read<uint64_t>(path, H5T_NATIVE_UINT64).second;
}

NamedArrays Hdf5Reader::arrays(const std::string& group) const {
    const Hdf5Handle access(H5Pcreate(H5P_LINK_ACCESS));
    checkedHdf5(H5Pset_elink_cb(access, refuseLink, nullptr));
    std::vector<std::string> names;
    const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
        static_cast<std::vector<std::string>*>(list)->emplace_back(name);
        return 0;
    };
    checkedHdf5(H5Literate_by_name(file_, group.c_str(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect,
                                   &names, access));
    NamedArrays arrays;
    for (const std::string& name : names) {
        auto [shape, values] = read<float>(fmt::format("{}/{}", group, name), H5T_NATIVE_FLOAT);
        arrays[QByteArray::fromPercentEncoding(QByteArray::fromStdString(name)).toStdString()] = {
            shape, std::move(values)};
    }
    return arrays;
}

}  // namespace espalier
