#include "app/mpi/mpi_module.h"

#include <algorithm>

#include <mpi.h>

namespace espalier {
namespace {

class OpenMpi : public Mpi {
public:
    OpenMpi() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine_);
        MPI_Comm_rank(machine_, &localRank_);
        MPI_Comm_size(machine_, &localSize_);
    }
    OpenMpi(const OpenMpi&) = delete;
    OpenMpi& operator=(const OpenMpi&) = delete;
    ~OpenMpi() override {
        MPI_Comm_free(&machine_);
        MPI_Finalize();
    }

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    int localRank() const override { return localRank_; }
    void allReduce(std::span<float> values) override { reduce(values, MPI_FLOAT); }
    void allReduce(std::span<double> values) override { reduce(values, MPI_DOUBLE); }
    void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

    std::vector<std::byte> gatherOnMachine(std::span<const std::byte> own) override {
        std::vector<std::byte> all(own.size() * localSize_);
        const auto bytes = static_cast<int>(own.size());
        MPI_Allgather(own.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, machine_);
        return all;
    }

private:
    template <class T>
    static void reduce(std::span<T> values, MPI_Datatype type) {
        constexpr size_t kMostAtOnce = size_t{1} << 28;  // MPI counts in ints.
        for (size_t done = 0; done < values.size(); done += kMostAtOnce) {
            MPI_Allreduce(MPI_IN_PLACE, &values[done],
                          static_cast<int>(std::min(kMostAtOnce, values.size() - done)), type, MPI_SUM,
                          MPI_COMM_WORLD);
        }
    }

    MPI_Comm machine_{};
    int rank_ = 0, size_ = 1, localRank_ = 0, localSize_ = 1;
};

}  // namespace
}  // namespace espalier

espalier::Mpi* espalierMpi() { return new espalier::OpenMpi; }
