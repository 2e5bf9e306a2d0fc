#include "core/data/parallel.h"

#include <exception>
#include <vector>

#include <omp.h>

#include "core/runtime/control_groups.h"

namespace espalier {

void setLoadingThreads(int threads) { omp_set_num_threads(threads > 0 ? threads : omp_get_num_procs()); }

void forEachInParallel(int64_t count, const std::function<void(int64_t)>& work) {
    std::vector<std::exception_ptr> failures(count);
#pragma omp parallel for schedule(guided) num_threads(withinQuota(omp_get_max_threads()))
    for (int64_t place = 0; place < count; ++place) {
        try {
            work(place);
        } catch (...) {
            failures[place] = std::current_exception();
        }
    }
    for (const std::exception_ptr& failure : failures) {
        if (failure) std::rethrow_exception(failure);
    }
}

}  // namespace espalier
