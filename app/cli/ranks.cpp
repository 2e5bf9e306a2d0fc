#include "app/cli/ranks.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>

#include <unistd.h>

#ifdef ESPALIER_MPI
#include <mpi.h>
#endif

#include "core/base/control_groups.h"
#include "core/base/cores.h"

namespace espalier::cli {
namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

/// mpirun hands its options down as variables.
bool isBoundOnRequest() {
    const std::string mapping = variable("OMPI_MCA_rmaps_base_mapping_policy");
    return mapping.find("PE=") != std::string::npos || mapping.find("pe=") != std::string::npos ||
           std::ranges::any_of(
               std::array{"OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_list",
                          "OMPI_MCA_hwloc_base_cpu_set", "OMPI_MCA_rmaps_base_cpus_per_rank",
                          "OMPI_MCA_orte_rankfile", "OMPI_MCA_rmaps_rank_file_path"},
               [](const char* name) { return !variable(name).empty(); });
}

/// The job's cores on this machine, which are those of mpirun or its daemon. That starts each rank as the
/// leader of a process group, so it is found even if a script stands between.
CoreSet coresOfLauncher() {
    std::ifstream status(fmt::format("/proc/{}/status", getpgrp()));
    int launcher = 0;
    for (std::string word; status >> word;) {
        if (word == "PPid:") status >> launcher;
    }
    return coresOf(launcher);
}

/// Unasked, mpirun binds each of one or two ranks to a single core, which leaves the job's other cores idle.
/// `bound` has the cores of each rank on this machine, and is changed to where they run now.
void spreadOverJob(std::vector<CoreSet>& bound) {
    CoreSet used;
    for (const CoreSet& cores : bound) used |= cores;
    const CoreSet job = coresOfLauncher();
    if (isBoundOnRequest() || job.none() || job == used) return;
    runOn(job);
    std::ranges::fill(bound, job);
}

void refuseOtherLaunchers() {
    const auto count = [](const char* name) { return std::strtol(variable(name).c_str(), nullptr, 10); };
    for (const char* name : {"SLURM_STEP_NUM_TASKS", "PMI_SIZE"}) {
        if (count(name) > 1)
            throw Error(
                "{} copies were started by srun or another launcher, and cannot share the work. Start them "
                "with Open MPI's mpirun instead. If each is meant to have a run of its own, unset {}.",
                count(name), name);
    }
}

#ifdef ESPALIER_MPI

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
        int localSize = 0;
        MPI_Comm_size(machine, &localSize);
        const CoreSet own = coresOf();
        std::vector<CoreSet> cores(localSize);
        MPI_Allgather(&own, sizeof own, MPI_BYTE, cores.data(), sizeof own, MPI_BYTE, machine);
        MPI_Comm_free(&machine);
        spreadOverJob(cores);
        threads_ = dealCores(cores, withinQuota(static_cast<int>(own.size())))[localRank_];
        gpu_ = findGpu({.index = localRank_});
    }
    MpiRanks(const MpiRanks&) = delete;
    MpiRanks& operator=(const MpiRanks&) = delete;
    ~MpiRanks() override { MPI_Finalize(); }

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    void allReduce(std::span<float> values) override { reduce(values, MPI_FLOAT); }
    void allReduce(std::span<double> values) override { reduce(values, MPI_DOUBLE); }
    double seconds() const override { return seconds_; }
    void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

    Device claim(Device wanted) const override {
        wanted.gpu = gpu_.get();
        if (wanted.threads == 0) wanted.threads = threads_;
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

    int rank_ = 0, size_ = 1, localRank_ = 0, threads_ = 1;
    double seconds_ = 0;
    std::unique_ptr<Gpu> gpu_;
};

#endif

}  // namespace

std::unique_ptr<Ranks> Ranks::join() {
    const std::string size = variable("OMPI_COMM_WORLD_SIZE");
    if (size.empty()) {
        refuseOtherLaunchers();
        return nullptr;
    }
    if (size == "1") {
        std::vector alone{coresOf()};
        spreadOverJob(alone);
        return nullptr;
    }
#ifdef ESPALIER_MPI
    return std::make_unique<MpiRanks>();
#else
    throw Error("this Espalier was built without MPI. Install Open MPI's headers and build it again, or "
                "leave out mpirun.");
#endif
}

}  // namespace espalier::cli
