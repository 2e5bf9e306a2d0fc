#include "core/project/wiring.h"

#include <algorithm>
#include <queue>

namespace espalier {

Wiring::Wiring(const std::vector<Layer>& network)
    : sources(network.size()), readers(network.size()), places(network.size()) {
    const auto count = static_cast<int>(network.size());
    for (int place = 0; place < count; ++place) places[network[place].name] = place;
    std::vector<size_t> waitingFor(count);
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int place = 0; place < count; ++place) {
        for (const std::string& name : network[place].from) {
            const auto source = places.find(name);
            if (source == places.end()) continue;
            sources[place].push_back(source->second);
            readers[source->second].push_back(place);
        }
        waitingFor[place] = sources[place].size();
        if (waitingFor[place] == 0) ready.push(place);
    }
    while (!ready.empty()) {
        order.push_back(ready.top());
        ready.pop();
        for (const int reader : readers[order.back()]) {
            if (--waitingFor[reader] == 0) ready.push(reader);
        }
    }
}

int Wiring::placeOf(const std::string& name) const {
    const auto found = places.find(name);
    return found == places.end() ? kNoLayer : found->second;
}

std::vector<int> Wiring::findCycle() const {
    if (order.size() == sources.size()) return {};
    std::vector<bool> ordered(sources.size());
    for (const int place : order) ordered[place] = true;
    // Every layer that is left reads another that is left, so walking upstream must come round.
    std::vector<bool> seen(sources.size());
    std::vector<int> walk;
    auto place = static_cast<int>(std::find(ordered.begin(), ordered.end(), false) - ordered.begin());
    while (!seen[place]) {
        seen[place] = true;
        walk.push_back(place);
        place = *std::ranges::find_if(sources[place], [&](int source) { return !ordered[source]; });
    }
    walk.erase(walk.begin(), std::ranges::find(walk, place));
    std::reverse(walk.begin() + 1, walk.end());
    return walk;
}

std::vector<bool> Wiring::upstreamOf(std::vector<int> layers) const {
    std::vector<bool> marked(sources.size());
    while (!layers.empty()) {
        const int place = layers.back();
        layers.pop_back();
        if (marked[place]) continue;
        marked[place] = true;
        layers.insert(layers.end(), sources[place].begin(), sources[place].end());
    }
    return marked;
}

}  // namespace espalier
