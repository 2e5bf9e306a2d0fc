#include "ui/canvas/arrangement.h"

#include <algorithm>
#include <functional>

#include "core/project/wiring.h"

namespace espalier::ui {

std::map<std::string, Position> placesOf(const Project& project) {
    constexpr double kColumnPitch = kNodeWidth + 40;
    const Wiring wiring(project.network);
    std::vector<int> order = wiring.order;
    std::vector<int> rows(project.network.size(), -1);
    for (const int place : order) {
        rows[place] = 0;
        for (const int source : wiring.sources[place]) rows[place] = std::max(rows[place], rows[source] + 1);
    }
    int lastRow = rows.empty() ? 0 : std::ranges::max(rows);
    for (int place = 0; place < std::ssize(rows); ++place) {
        if (rows[place] >= 0) continue;
        rows[place] = ++lastRow;  // On or after a cycle.
        order.push_back(place);
    }

    // A constant or a parameter stands beside the row above its first reader, not at the very top.
    const auto isSide = [&](int place) {
        return project.network[place].from.empty() && project.network[place].type != "input";
    };
    std::ranges::stable_partition(order, std::not_fn(isSide));
    for (int reader = static_cast<int>(rows.size()) - 1; reader >= 0; --reader) {
        for (const int source : wiring.sources[reader]) {
            if (isSide(source)) rows[source] = rows[reader] - 1;
        }
    }

    // A layer keeps to the column of its first source where that is free.
    std::vector<int> columns(rows.size());
    std::vector<int> nextFree(lastRow + 1);
    std::map<std::string, Position> places;
    for (const int place : order) {
        const int wanted = wiring.sources[place].empty() ? 0 : columns[wiring.sources[place].front()];
        columns[place] = std::max(wanted, nextFree[rows[place]]);
        nextFree[rows[place]] = columns[place] + 1;
        const std::string& name = project.network[place].name;
        const auto stored = project.layout.find(name);
        places[name] = stored != project.layout.end()
                           ? stored->second
                           : Position{columns[place] * kColumnPitch, rows[place] * kRowPitch};
    }
    return places;
}

void pinPlaces(Project& project) { project.layout = placesOf(project); }

void placeUnder(Project& project, const std::string& layer, const std::string& source) {
    if (!project.layout.contains(source)) return;
    const Position above = project.layout[source];
    for (auto& [name, place] : project.layout) {
        if (place.y > above.y + kNodeHeight / 2) place.y += kRowPitch;
    }
    project.layout[layer] = {above.x, above.y + kRowPitch};
}

}  // namespace espalier::ui
