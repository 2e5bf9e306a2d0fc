#include "app/cli/ranks.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "core/base/cores.h"
#include "core/system/control_groups.h"
#include "core/system/process.h"

namespace espalier::cli {
namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

/// Open MPI 4 hands its options down as variables. Those of Open MPI 5 show only on its command line.
bool isBoundOnRequest() {
    const auto namesCores = [](const std::string& mapping) {
        return mapping.find(":PE=") != std::string::npos || mapping.find(":pe=") != std::string::npos;
    };
    const auto binds = [&](const std::string& option) {
        return namesCores(option) || option.starts_with("--bind-to") || option == "--cpu-set" ||
               option == "--cpu-list" || option == "--rankfile";
    };
    return namesCores(variable("OMPI_MCA_rmaps_base_mapping_policy")) ||
           std::ranges::any_of(argumentsOf(launcherOfGroup()), binds) ||
           std::ranges::any_of(
               std::array{"OMPI_MCA_hwloc_base_binding_policy", "OMPI_MCA_hwloc_base_cpu_list",
                          "OMPI_MCA_hwloc_base_cpu_set", "OMPI_MCA_rmaps_base_cpus_per_rank",
                          "OMPI_MCA_orte_rankfile", "OMPI_MCA_rmaps_rank_file_path"},
               [](const char* name) { return !variable(name).empty(); });
}

/// The job's cores on this machine, which are those of mpirun or its daemon. That starts each rank as the
/// leader of a process group, so it is found even if a script stands between.
CoreSet coresOfLauncher() { return coresOf(launcherOfGroup()); }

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

std::unique_ptr<Mpi> loadMpi() {
    const std::filesystem::path path = besideProgram(ESPALIER_MPI_MODULE);
    if (!std::filesystem::exists(path))
        throw Error("this Espalier was built without MPI. Install Open MPI's headers and build it again, or "
                    "leave out mpirun.");
    const SharedLibrary module(path);
    void* entry = module.find("espalierMpi");
    if (entry == nullptr)
        throw Error("Open MPI's library does not load ({}). Put its folder in LD_LIBRARY_PATH.",
                    module.failure());
    return std::unique_ptr<Mpi>(reinterpret_cast<decltype(&espalierMpi)>(entry)());
}

}  // namespace

Ranks::Ranks(std::unique_ptr<Mpi> mpi) : mpi_(std::move(mpi)), gpu_(findGpu({.index = mpi_->localRank()})) {
    const CoreSet own = coresOf();
    const std::vector<std::byte> all = mpi_->gatherOnMachine(std::as_bytes(std::span(&own, 1)));
    std::vector<CoreSet> cores(all.size() / sizeof own);
    std::ranges::copy(all, std::as_writable_bytes(std::span(cores)).begin());
    spreadOverJob(cores);
    threads_ = dealCores(cores, withinQuota(static_cast<int>(own.size())))[mpi_->localRank()];
}

template <class T>
void Ranks::timedSum(std::span<T> values) {
    const auto start = std::chrono::steady_clock::now();
    mpi_->allReduce(values);
    seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Ranks::allReduce(std::span<float> values) { timedSum(values); }

void Ranks::allReduce(std::span<double> values) { timedSum(values); }

Device Ranks::claim(Device wanted) const {
    wanted.gpu = gpu_.get();
    if (wanted.threads == 0) wanted.threads = threads_;
    return wanted;
}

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
    return std::make_unique<Ranks>(loadMpi());
}

}  // namespace espalier::cli
