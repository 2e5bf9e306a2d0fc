// Open MPI, as a module that is loaded only under mpirun. The programs thus run without it, and use the one
// that the user's mpirun belongs to.
#pragma once

#include <cstddef>
#include <vector>

#include "core/steps/communicator.h"

namespace espalier {

/// A failed call ends the job, which is MPI's default.
class Mpi : public Communicator {
public:
    /// Among the ranks on this machine.
    virtual int localRank() const = 0;
    /// The bytes of each rank on this machine, one after another. All must give as many.
    virtual std::vector<std::byte> gatherOnMachine(std::span<const std::byte> own) = 0;
    virtual void abort(int status) = 0;
};

}  // namespace espalier

/// The caller owns the result. It can be called only once.
extern "C" __attribute__((visibility("default"))) espalier::Mpi* espalierMpi();
