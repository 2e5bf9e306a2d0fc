// The copies of this program that mpirun has started.
#pragma once

#include "app/mpi/mpi_module.h"
#include "core/model/device.h"

namespace espalier::cli {

class Ranks : public Communicator {
public:
    /// Null unless mpirun has started more than one. Throws if this build has no MPI, or if another
    /// launcher has started several, which would each train alone.
    static std::unique_ptr<Ranks> join();

    explicit Ranks(std::unique_ptr<Mpi> mpi);

    int rank() const override { return mpi_->rank(); }
    int size() const override { return mpi_->size(); }
    void allReduce(std::span<float> values) override;
    void allReduce(std::span<double> values) override;

    /// The device with this rank's share of its machine's cores, and one of its GPUs.
    Device claim(Device wanted) const;
    /// Spent in sums, the wait for slower ranks included.
    double seconds() const { return seconds_; }
    /// Ends all ranks at once. Without it, the others would wait for this one for ever.
    void abort(int status) { mpi_->abort(status); }

private:
    template <class T>
    void timedSum(std::span<T> values);

    std::unique_ptr<Mpi> mpi_;
    std::unique_ptr<Gpu> gpu_;
    int threads_ = 1;
    double seconds_ = 0;
};

}  // namespace espalier::cli
