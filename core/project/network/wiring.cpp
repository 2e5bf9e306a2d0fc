#include "core/project/network/wiring.h"

#include <algorithm>
#include <queue>

namespace espalier {

Wiring::Wiring(const std::vector<Layer>& network)
    : sources(network.size()), readers(network.size()), indexByName(network.size()) {
    const auto count = static_cast<int>(network.size());
    for (int index = 0; index < count; ++index) indexByName[network[index].name] = index;
    std::vector<size_t> waitingFor(count);
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int index = 0; index < count; ++index) {
        for (const std::string& name : network[index].from) {
            const auto source = indexByName.find(name);
            if (source == indexByName.end()) continue;
            sources[index].push_back(source->second);
            readers[source->second].push_back(index);
        }
        waitingFor[index] = sources[index].size();
        if (waitingFor[index] == 0) ready.push(index);
    }
    while (!ready.empty()) {
        order.push_back(ready.top());
        ready.pop();
        for (const int reader : readers[order.back()]) {
            if (--waitingFor[reader] == 0) ready.push(reader);
        }
    }
}

int Wiring::indexOf(const std::string& name) const {
    const auto found = indexByName.find(name);
    return found == indexByName.end() ? kNoLayer : found->second;
}

std::vector<int> Wiring::findCycle() const {
    if (order.size() == sources.size()) return {};
    std::vector<bool> ordered(sources.size());
    for (const int index : order) ordered[index] = true;
    // Every layer that is left reads another that is left, so walking upstream must come round.
    std::vector<bool> seen(sources.size());
    std::vector<int> walk;
    auto index = static_cast<int>(std::find(ordered.begin(), ordered.end(), false) - ordered.begin());
    while (!seen[index]) {
        seen[index] = true;
        walk.push_back(index);
        index = *std::ranges::find_if(sources[index], [&](int source) { return !ordered[source]; });
    }
    walk.erase(walk.begin(), std::ranges::find(walk, index));
    std::reverse(walk.begin() + 1, walk.end());
    return walk;
}

std::vector<bool> Wiring::upstreamOf(std::vector<int> layers) const {
    std::vector<bool> marked(sources.size());
    while (!layers.empty()) {
        const int index = layers.back();
        layers.pop_back();
        if (marked[index]) continue;
        marked[index] = true;
        layers.insert(layers.end(), sources[index].begin(), sources[index].end());
    }
    return marked;
}

}  // namespace espalier
