#include "core/steps/score.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/project/network/programs.h"

namespace espalier {

Score scoreOf(const Totals& totals, const Schema& schema) {
    const auto counted = totals.find(kSamplesTotal);
    if (counted == totals.end() || counted->second == 0) return {};
    const double samples = counted->second;
    Score score{static_cast<int64_t>(samples), totals.at(kLossTotal) / samples};
    const auto addMetrics = [&](const TargetSchema& target) {
        for (const Metric& metric : target.task->metrics()) {
            const std::string name = prefixOf(target, schema) + metric.total;
            Numbers list;
            for (auto part = totals.find(name + ".0"); part != totals.end();
                 part = totals.find(fmt::format("{}.{}", name, list.size())))
                list.push_back(part->second);
            if (list.empty() && !totals.contains(name)) continue;
            double& value = &metric == &schema.metric() && &target == &schema.target
                                ? score.metric
                                : score.others[prefixOf(target, schema) + metric.name];
            value = list.empty() ? metric.finish(totals.at(name) / samples, target) : metric.finishList(list);
        }
    };
    addMetrics(schema.target);
    std::ranges::for_each(schema.furtherTargets, addMetrics);
    return score;
}

Totals measure(Backend& backend, BatchedProgram& evaluation, const Samples& samples, const Rows& rows,
               int64_t batch, const OnProgress& onProgress) {
    const Totals before = backend.totals();
    backend.setTotals({});
    evaluation.runAll(samples, rows, batch, [&](Executable&, size_t done) {
        if (onProgress) onProgress(static_cast<double>(done) / static_cast<double>(rows.size()));
    });
    Totals totals = backend.totals();
    backend.setTotals(before);
    return totals;
}

}  // namespace espalier
