#include "app/cli/ranks.h"

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <thread>

#ifdef ESPALIER_MPI
#include <mpi.h>
#endif

#include "core/cpu/cores.h"

namespace espalier::cli {
namespace {

#ifdef ESPALIER_MPI

/// As CUDA_VISIBLE_DEVICES names them.
std::vector<std::string> visibleGpus() {
    std::vector<std::string> names;
    if (const char* given = std::getenv("CUDA_VISIBLE_DEVICES")) {
        std::istringstream list(given);
        for (std::string name; getline(list, name, ',');) names.push_back(name);
        return names;
    }
    std::error_code ignored;
    for ([[maybe_unused]] const auto& gpu :
         std::filesystem::directory_iterator("/proc/driver/nvidia/gpus", ignored))
        names.push_back(std::to_string(names.size()));
    return names;
}

/// A failed call ends the job, which is MPI's default.
class MpiRanks : public Ranks {
public:
    MpiRanks() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
        MPI_Comm machine{};
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine);
        MPI_Comm_rank(machine, &localRank_);
        MPI_Comm_size(machine, &localSize_);
        MPI_Comm_free(&machine);
    }
    MpiRanks(const MpiRanks&) = delete;
    MpiRanks& operator=(const MpiRanks&) = delete;
    ~MpiRanks() override { MPI_Finalize(); }

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    void sum(std::span<float> values) override { reduce(values, MPI_FLOAT); }
    void sum(std::span<double> values) override { reduce(values, MPI_DOUBLE); }
    double seconds() const override { return seconds_; }
    void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

    Device claim(Device wanted) const override {
        if (const std::vector<std::string> gpus = visibleGpus(); !gpus.empty())
            setenv("CUDA_VISIBLE_DEVICES", gpus[localRank_ % gpus.size()].c_str(), 1);
        const int fairShare = static_cast<int>(std::thread::hardware_concurrency()) / localSize_;
        if (wanted.threads == 0) wanted.threads = std::clamp(fairShare, 1, availableCores());
        return wanted;
    }

private:
    template <class T>
    void reduce(std::span<T> values, MPI_Datatype type) {
        constexpr size_t kMostAtOnce = size_t{1} << 28;  // MPI counts in ints.
        const auto start = std::chrono::steady_clock::now();
        for (size_t done = 0; done < values.size(); done += kMostAtOnce) {
            MPI_Allreduce(MPI_IN_PLACE, &values[done],
                          static_cast<int>(std::min(kMostAtOnce, values.size() - done)), type, MPI_SUM,
                          MPI_COMM_WORLD);
        }
        seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    }

    int rank_ = 0, size_ = 1, localRank_ = 0, localSize_ = 1;
    double seconds_ = 0;
};

#endif

}  // namespace

std::unique_ptr<Ranks> Ranks::join() {
    const char* size = std::getenv("OMPI_COMM_WORLD_SIZE");
    if (size == nullptr || std::string_view(size) == "1") return nullptr;
#ifdef ESPALIER_MPI
    return std::make_unique<MpiRanks>();
#else
    throw Error("this Espalier was built without MPI. Install Open MPI's headers and build it again, or "
                "leave out mpirun.");
#endif
}

}  // namespace espalier::cli
