// What reading checkpoints and reading users' arrays share of HDF5.
#pragma once

#include "core/base/error.h"
#include "core/base/types.h"

namespace espalier {

/// Throws if a call's result reports a failure.
template <class Status>
Status checkedHdf5(Status status) {
    if (status < 0) throw Error("it is cut off or damaged. Use another copy.");
    return status;
}

/// Owns one of HDF5's identifiers.
class Hdf5Handle {
public:
    explicit Hdf5Handle(int64_t id) : id_(checkedHdf5(id)) {}
    Hdf5Handle(const Hdf5Handle&) = delete;
    Hdf5Handle& operator=(const Hdf5Handle&) = delete;
    ~Hdf5Handle();

    operator int64_t() const { return id_; }

private:
    int64_t id_;
};

/// Stops HDF5 from printing its errors on this thread, and from loading plugins.
void prepareHdf5();
bool isHdf5(const Path& path);
/// For reading.
int64_t openHdf5(const Path& path);
/// Whether a dataset lies within its own file, and has passed through no other filters than these.
bool isStoredPlainly(int64_t set, std::initializer_list<int> filters);

}  // namespace espalier
