#include "core/steps/score.h"

#include <cmath>

#include <fmt/format.h>

#include "core/layers/wording.h"
#include "core/project/programs.h"

namespace espalier {

const char* metricName(const Schema& schema) { return schema.target.isClass() ? "accuracy" : "rmse"; }

std::string metricText(double metric, const Schema& schema) {
    if (std::isnan(metric)) return "–";
    return schema.target.isClass() ? fmt::format("{:.2f}%", 100 * metric) : figureText(metric);
}

Score scoreOf(const Totals& totals, const Schema& schema) {
    const auto counted = totals.find(kSamplesTotal);
    if (counted == totals.end() || counted->second == 0) return {};
    const double samples = counted->second;
    Score score{static_cast<int64_t>(samples), totals.at(kLossTotal) / samples};
    if (schema.target.isClass()) score.metric = totals.at(kCorrectTotal) / samples;
    if (totals.contains(kSquaredErrorTotal))
        score.metric = std::sqrt(totals.at(kSquaredErrorTotal) / samples) * schema.target.errorUnit();
    return score;
}

Score measure(Backend& backend, BatchedProgram& evaluation, const Schema& schema, const Samples& samples,
              const Rows& rows, int64_t batch, const OnProgress& onProgress) {
    const Totals before = backend.totals();
    backend.setTotals({});
    evaluation.runAll(samples, rows, batch, [&](Executable&, size_t done) {
        if (onProgress) onProgress(static_cast<double>(done) / static_cast<double>(rows.size()));
    });
    const Score score = scoreOf(backend.totals(), schema);
    backend.setTotals(before);
    return score;
}

}  // namespace espalier
