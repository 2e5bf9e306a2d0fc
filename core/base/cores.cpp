#include "core/base/cores.h"

#include <algorithm>
#include <numeric>
#include <thread>

#include "core/system/control_groups.h"

namespace espalier {

int availableCores() {
    const size_t permitted = coresOf().count();
    return withinQuota(
        static_cast<int>(permitted > 0 ? permitted : std::max(1U, std::thread::hardware_concurrency())));
}

std::vector<int> dealCores(const std::vector<CoreSet>& permitted, int most) {
    std::vector<int> threads(permitted.size());
    for (size_t core = 0; core < CoreSet().size(); ++core) {
        int* poorest = nullptr;
        for (size_t process = 0; process < permitted.size(); ++process) {
            if (permitted[process][core] && (poorest == nullptr || threads[process] < *poorest))
                poorest = &threads[process];
        }
        if (poorest != nullptr) ++*poorest;
    }
    while (std::reduce(threads.begin(), threads.end()) > most) --*std::ranges::max_element(threads);
    for (int& count : threads) count = std::max(count, 1);
    return threads;
}

}  // namespace espalier
