// The copies of this program that mpirun has started.
#pragma once

#include "core/model/device.h"
#include "core/steps/communicator.h"

namespace espalier::cli {

class Ranks : public Communicator {
public:
    /// Null unless mpirun has started more than one. Throws if this build has no MPI, or if another
    /// launcher has started several, which would each train alone.
    static std::unique_ptr<Ranks> join();

    /// The device with this rank's share of its machine's cores, and one of its GPUs.
    virtual Device claim(Device wanted) const = 0;
    /// Spent in sums, the wait for slower ranks included.
    virtual double seconds() const = 0;
    /// Ends all ranks at once. Without it, the others would wait for this one for ever.
    virtual void abort(int status) = 0;
};

}  // namespace espalier::cli
