#include "core/project/network/outputs.h"

#include "core/graph/composites.h"
#include "core/project/network/strangeness.h"

namespace espalier {

std::vector<ModelOutput> outputsOf(const Schema& schema) {
    using Kind = ModelOutput::Kind;
    std::vector<ModelOutput> outputs;
    for (size_t head = 0; const TargetSchema* target : schema.targets()) {
        const auto add = [&](Kind kind, const std::string& key, const std::string& port,
                             const std::string& help) {
            outputs.push_back({kind, head, target, prefixOf(*target, schema) + key,
                               head == 0 ? port : port + '_' + target->name(), help});
        };
        add(Kind::Prediction, kPredictionOutput, target->task->outputPort(), target->task->outputHelp());
        if (const std::optional<Intervals>& intervals = target->calibration.intervals) {
            add(Kind::Low, "low", "low",
                fmt::format("the low end of the {} interval", intervals->levelText()));
            add(Kind::High, "high", "high", "its high end");
        }
        if (const std::optional<Alarm>& alarm = target->calibration.alarm)
            add(Kind::Anomaly, "anomaly", "anomaly",
                fmt::format("1 if the score is above the limit of {}, and else 0",
                            figureText(alarm->limit, 7)));
        ++head;
    }
    for (size_t head = 0; const TargetSchema* target : schema.targets()) {
        if (target->calibration.familiarity)
            outputs.push_back({Kind::Unfamiliar, head, target, "unfamiliar", "unfamiliar",
                               "1 for a sample unlike any in training, and else 0"});
        ++head;
    }
    return outputs;
}

Tensor tensorOf(const ModelOutput& output, const LoweredNetwork& network, const Schema& schema) {
    if (output.kind == ModelOutput::Kind::Unfamiliar) {
        const Familiarity& familiarity = output.target->calibration.familiarity.value();
        const Tensor strangeness = strangenessOf(network, schema, familiarity).total;
        return less(scalar(strangeness, familiarity.limit), strangeness);
    }
    const Head& head = network.heads[output.head];
    const Task& task = *head.target.task;
    Tensor learnt = head.output;
    // A score that is no number is no normal one.
    if (output.kind == ModelOutput::Kind::Anomaly)
        return select(map(Function::IsFinite, {learnt}),
                      less(scalar(learnt, head.target.calibration.alarm.value().limit), learnt),
                      scalar(learnt, 1));
    if (output.kind == ModelOutput::Kind::High) learnt = learnt + reachOf(head, schema);
    if (output.kind == ModelOutput::Kind::Low) {
        learnt = learnt - reachOf(head, schema);
        if (!task.objectionTo(-1).empty()) learnt = map(Function::Relu, {learnt});
    }
    return task.prediction(learnt, head.target);
}

Tensor spreadFeatures(const Head& head, const Schema& schema) {
    constexpr int64_t kMostFeatures = 256, kMostCategories = 32;
    const Preprocessed field = schema.inputs.front().preprocess(*head.output.graph);
    std::vector<Tensor> candidates;
    if (field.table) {
        candidates = field.table->others;
        if (field.table->numbers) candidates.insert(candidates.begin(), field.table->numbers);
        for (const auto& [codes, count] : field.table->categories) {
            if (count <= kMostCategories) candidates.push_back(oneHot(codes, count));
        }
    } else if (field.values.rank() == 2 && field.vocabulary == 0) {
        candidates = {field.values};
    }
    std::vector parts{head.output};
    for (int64_t features = 0; const Tensor part : candidates) {
        if (features + part.shape()[1] > kMostFeatures) continue;
        features += parts.emplace_back(part).shape()[1];
    }
    // Data may be left unscaled.
    return map(Function::Asinh, {clamp(concat(parts, 1), -1e15, 1e15)});
}

Tensor logSpread(Tensor features, const std::vector<Tensor>& weights) {
    return linear(tanh(linear(features, weights[0], weights[1])), weights[2], weights[3]);
}

Tensor reachOf(const Head& head, const Schema& schema) {
    Graph& graph = *head.output.graph;
    const Intervals& intervals = head.target.calibration.intervals.value();
    std::vector<Tensor> weights;
    weights.reserve(intervals.spreadWeights.size());
    for (const auto& [shape, values] : intervals.spreadWeights)
        weights.push_back(constant(graph, {values.begin(), values.end()}, shape));
    if (head.spread) return head.spread * weights.front() * intervals.reachesAtLevel().front();
    const Tensor features = spreadFeatures(head, schema);
    return exp(logSpread(features, weights) + slice(features, 1, 0, head.target.shape[0]) * weights.back()) *
           constant(graph, intervals.reachesAtLevel(), head.target.shape);
}

}  // namespace espalier
