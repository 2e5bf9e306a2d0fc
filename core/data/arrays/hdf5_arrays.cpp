// The datasets of someone else's HDF5 file. Nothing outside that file is followed, loaded or run.
#include <algorithm>
#include <cstring>

#include <hdf5.h>

#include "core/data/arrays/stored_array.h"
#include "core/data/hdf5_handle.h"

namespace espalier {
namespace {

using Kind = StoredArray::Kind;

constexpr int kDeepestGroup = 16;
constexpr size_t kMostLinks = 100'000;

Shape shapeOfSet(hid_t set) {
    const Hdf5Handle space(H5Dget_space(set));
    std::vector<hsize_t> lengths(checkedHdf5(H5Sget_simple_extent_ndims(space)));
    checkedHdf5(H5Sget_simple_extent_dims(space, lengths.data(), nullptr));
    return {lengths.begin(), lengths.end()};
}

void readTexts(hid_t set, hid_t type, StoredArray& array) {
    const int64_t count = elementCount(array.shape);
    if (H5Tis_variable_str(type) <= 0) {
        const size_t size = H5Tget_size(type);
        std::vector<char> letters(count * size);
        checkedHdf5(H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, letters.data()));
        for (int64_t place = 0; place < count; ++place)
            array.texts.emplace_back(&letters[place * size], strnlen(&letters[place * size], size));
        return;
    }
    std::vector<char*> texts(count);
    checkedHdf5(H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(texts.data())));
    for (char* text : texts) {
        array.texts.emplace_back(text != nullptr ? text : "");
        H5free_memory(text);
    }
}

void readNumbers(hid_t set, hid_t type, StoredArray& array) {
    const H5T_class_t family = H5Tget_class(type);
    if (family != H5T_FLOAT && family != H5T_INTEGER && family != H5T_ENUM)
        throw Error("it holds records or references, and only plain numbers and text are read.");
    const size_t size = H5Tget_size(type);
    // The library converts whatever is stored. Bytes stay bytes, since they may be pixels.
    const bool bytes = family == H5T_INTEGER && size == 1 && H5Tget_sign(type) == H5T_SGN_NONE;
    const bool narrow = size <= (family == H5T_FLOAT ? 4 : 2);
    array.kind = bytes ? Kind::Unsigned : family == H5T_ENUM ? Kind::Signed : Kind::Real;
    array.size = bytes ? 1 : narrow ? 4 : 8;
    array.bytes.resize(elementCount(array.shape) * array.size);
    const hid_t wanted = bytes                ? H5T_NATIVE_UINT8
                         : family == H5T_ENUM ? (narrow ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64)
                         : narrow             ? H5T_NATIVE_FLOAT
                                              : H5T_NATIVE_DOUBLE;
    checkedHdf5(H5Dread(set, wanted, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes.data()));
}

class Hdf5Arrays : public ArrayFile {
public:
    explicit Hdf5Arrays(const Path& path) : file_(openHdf5(path)) {
        // Links to other places, in this file or another, are passed over.
        const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
            auto& names = *static_cast<std::vector<std::string>*>(list);
            if (link->type == H5L_TYPE_HARD) names.emplace_back(name);
            return names.size() > kMostLinks ||
                           std::ranges::count(std::string_view(name), '/') > kDeepestGroup
                       ? 1
                       : 0;
        };
        if (checkedHdf5(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, collect, &names_)) > 0)
            throw Error("it is past the limit of {} objects, or of {} groups within groups.", kMostLinks,
                        kDeepestGroup);
        std::erase_if(names_, [&](const std::string& name) {
            H5O_info_t object;
            return H5Oget_info_by_name(file_, name.c_str(), &object, H5P_DEFAULT) < 0 ||
                   object.type != H5O_TYPE_DATASET;
        });
    }

    std::vector<std::string> names() const override { return names_; }

    Shape shapeOf(const std::string& name) const override {
        const Hdf5Handle set(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
        requireOwnStorage(set);  // Asking a virtual dataset for its shape would open its sources.
        return shapeOfSet(set);
    }

    StoredArray read(const std::string& name) const override {
        StoredArray array{shapeOf(name)};
        const Hdf5Handle set(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
        const Hdf5Handle type(H5Dget_type(set));
        requireUsable(array.shape, static_cast<double>(H5Tget_size(type)));
        if (H5Dget_storage_size(set) == 0) throw Error("nothing was ever written to it.");
        if (H5Tget_class(type) == H5T_STRING) {
            array.kind = Kind::Text;
            readTexts(set, type, array);
        } else {
            readNumbers(set, type, array);
        }
        return array;
    }

private:
    static void requireOwnStorage(hid_t set) {
        if (isStoredPlainly(set, {H5Z_FILTER_DEFLATE, H5Z_FILTER_SHUFFLE, H5Z_FILTER_FLETCHER32})) return;
        throw Error("it lies in other files, or is compressed in another way than gzip. Save it within this "
                    "file, plain or with gzip.");
    }

    Hdf5Handle file_;
    std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<ArrayFile> openHdf5Arrays(const Path& path) { return std::make_unique<Hdf5Arrays>(path); }

}  // namespace espalier
