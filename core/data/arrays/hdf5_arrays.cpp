// The datasets of someone else's HDF5 file. Nothing outside that file is followed, loaded or run.
#include <algorithm>
#include <cstring>

#include <hdf5.h>

#include "core/data/arrays/stored_array.h"
#include "core/data/io/hdf5_handle.h"

namespace espalier {
namespace {

using ElementKind = StoredArray::Kind;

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
        for (int64_t index = 0; index < count; ++index)
            array.texts.emplace_back(&letters[index * size], strnlen(&letters[index * size], size));
        return;
    }
    std::vector<char*> texts(count);
    checkedHdf5(H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(texts.data())));
    for (char* text : texts) {
        array.texts.emplace_back(text != nullptr ? text : "");
        H5free_memory(text);
    }
}

std::map<int64_t, std::string> namesOfEnum(hid_t type) {
    const Hdf5Handle base(H5Tget_super(type));
    std::map<int64_t, std::string> names;
    for (int member = 0, count = checkedHdf5(H5Tget_nmembers(type)); member < count; ++member) {
        std::vector<int64_t> value(H5Tget_size(type) / sizeof(int64_t) + 1);
        checkedHdf5(H5Tget_member_value(type, member, value.data()));
        checkedHdf5(H5Tconvert(base, H5T_NATIVE_INT64, 1, value.data(), nullptr, H5P_DEFAULT));
        const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, member), H5free_memory);
        if (name) names[value.front()] = name.get();
    }
    return names;
}

void readNumbers(hid_t set, hid_t type, StoredArray& array) {
    const H5T_class_t family = H5Tget_class(type);
    if (family != H5T_FLOAT && family != H5T_INTEGER && family != H5T_ENUM)
        throw Error("it holds records or references, and only plain numbers and text are read.");
    const size_t size = H5Tget_size(type);
    if (family == H5T_ENUM) array.names = namesOfEnum(type);
    // This is how h5py stores booleans.
    array.boolean = array.names == std::map<int64_t, std::string>{{0, "FALSE"}, {1, "TRUE"}};
    if (array.boolean) array.names.clear();
    // The library converts whatever is stored. Bytes stay bytes, since they may be pixels.
    const bool bytes =
        array.boolean || (family == H5T_INTEGER && size == 1 && H5Tget_sign(type) == H5T_SGN_NONE);
    const bool narrow = size <= (family == H5T_FLOAT ? 4 : 2);
    array.kind = bytes ? ElementKind::Unsigned : family == H5T_ENUM ? ElementKind::Signed : ElementKind::Real;
    array.size = bytes ? 1 : narrow ? 4 : 8;
    array.bytes.resize(elementCount(array.shape) * array.size);
    const hid_t wanted = bytes                ? H5T_NATIVE_UINT8
                         : family == H5T_ENUM ? (narrow ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64)
                         : narrow             ? H5T_NATIVE_FLOAT
                                              : H5T_NATIVE_DOUBLE;
    checkedHdf5(H5Dread(set, wanted, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.bytes.data()));
}

/// The library's own words for why its last call failed.
std::string lastFailure() {
    const auto keepInnermost = [](unsigned depth, const H5E_error2_t* error, void* words) -> herr_t {
        if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(words) = error->desc;
        return 0;
    };
    std::string words;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepInnermost, &words);
    return words;
}

class Hdf5Arrays : public ArrayFile {
public:
    explicit Hdf5Arrays(const Path& path) : file_(openHdf5(path)), access_(H5Pcreate(H5P_DATASET_ACCESS)) {
        const auto stayInside = [](const char*, const char*, const char*, const char*, unsigned*, hid_t,
                                   void* tried) -> herr_t {
            *static_cast<bool*>(tried) = true;
            return -1;
        };
        checkedHdf5(H5Pset_elink_cb(access_, stayInside, &ledOutside_));
        const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
            auto& names = *static_cast<std::vector<std::string>*>(list);
            names.emplace_back(name);
            return names.size() > kMostLinks ||
                           std::ranges::count(std::string_view(name), '/') > kDeepestGroup
                       ? 1
                       : 0;
        };
        if (checkedHdf5(H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, collect, &names_)) > 0)
            throw Error("it is past the limit of {} objects, or of {} groups within groups.", kMostLinks,
                        kDeepestGroup);
        // What cannot be opened stays in the list, or another array would be taken for it.
        std::erase_if(names_, [&](const std::string& name) {
            const hid_t object = H5Oopen(file_, name.c_str(), access_);
            if (object < 0) return false;
            const bool isArray = H5Iget_type(object) == H5I_DATASET;
            H5Oclose(object);
            return !isArray;
        });
    }

    std::vector<std::string> names() const override { return names_; }

    Shape shapeOf(const std::string& name) const override {
        const Hdf5Handle set(open(name));
        requireOwnStorage(set);  // Asking a virtual dataset for its shape would open its sources.
        return shapeOfSet(set);
    }

    StoredArray read(const std::string& name) const override {
        StoredArray array{shapeOf(name)};
        const Hdf5Handle set(open(name));
        const Hdf5Handle type(H5Dget_type(set));
        requireUsable(array.shape, static_cast<double>(H5Tget_size(type)));
        if (H5Dget_storage_size(set) == 0) throw Error("nothing was ever written to it.");
        if (H5Tget_class(type) == H5T_STRING) {
            array.kind = ElementKind::Text;
            readTexts(set, type, array);
        } else {
            readNumbers(set, type, array);
        }
        return array;
    }

private:
    hid_t open(const std::string& name) const {
        ledOutside_ = false;
        const hid_t set = H5Dopen2(file_, name.c_str(), access_);
        if (set >= 0) return set;
        if (ledOutside_) throw Error("it is a link, and lies in other files. Save it within this file.");
        throw Error(
            "HDF5 {}.{}, which this program uses, cannot open it ({}). If the file is sound, it has a newer "
            "format: save it again with libver=\"earliest\" in h5py, or as .npz.",
            H5_VERS_MAJOR, H5_VERS_MINOR, lastFailure());
    }

    static void requireOwnStorage(hid_t set) {
        if (isStoredPlainly(set, {H5Z_FILTER_DEFLATE, H5Z_FILTER_SHUFFLE, H5Z_FILTER_FLETCHER32})) return;
        throw Error("it lies in other files, or is compressed in another way than gzip. Save it within this "
                    "file, plain or with gzip.");
    }

    Hdf5Handle file_, access_;
    mutable bool ledOutside_ = false;
    std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<ArrayFile> openHdf5Arrays(const Path& path) { return std::make_unique<Hdf5Arrays>(path); }

}  // namespace espalier
