#include "core/data/io/hdf5_handle.h"

#include <algorithm>

#include <hdf5.h>

namespace espalier {

static_assert(std::is_same_v<hid_t, int64_t>);

Hdf5Handle::~Hdf5Handle() { H5Idec_ref(id_); }

void prepareHdf5() {
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    H5PLset_loading_state(0);
}

bool isHdf5(const Path& path) {
    prepareHdf5();
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) && H5Fis_hdf5(path.c_str()) > 0;
}

int64_t openHdf5(const Path& path) {
    if (!isHdf5(path)) throw Error("it is empty, or not an HDF5 file.");
    const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
    // Nothing is written, so locks would only fail on network drives.
    checkedHdf5(H5Pset_file_locking(access, false, true));
    return H5Fopen(path.c_str(), H5F_ACC_RDONLY, access);
}

bool isStoredPlainly(int64_t set, std::initializer_list<int> filters) {
    const Hdf5Handle creation(H5Dget_create_plist(set));
    for (int filter = 0; filter < H5Pget_nfilters(creation); ++filter) {
        if (std::ranges::count(filters, H5Pget_filter2(creation, filter, nullptr, nullptr, nullptr, 0,
                                                       nullptr, nullptr)) == 0)
            return false;
    }
    return H5Pget_external_count(creation) == 0 && H5Pget_layout(creation) != H5D_VIRTUAL;
}

}  // namespace espalier
