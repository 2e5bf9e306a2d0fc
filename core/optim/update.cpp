#include "core/optim/update.h"

#include "core/graph/gradient.h"
#include "core/graph/ops.h"
#include "core/layers/layer.h"
#include "core/optim/loss_scale.h"
#include "core/optim/optimizers.h"

namespace espalier {
namespace {

void addGradients(Program& program, Tensor loss, const std::optional<LossScale>& scale) {
    std::vector<std::string> names;
    std::vector<Tensor> parameters;
    for (const auto& [name, spec] : program.states) {
        if (spec.role != StateSpec::Role::Parameter || spec.rateFactor == 0) continue;
        names.push_back(name);
        parameters.push_back(state(*program.graph, name, spec.shape));
    }
    const std::vector<Tensor> found = gradients(scale ? scale->applied(loss) : loss, parameters);
    for (size_t index = 0; index < names.size(); ++index) {
        if (found[index])
            program.gradients[names[index]] = scale ? scale->removed(found[index]) : found[index];
    }
}

/// Squared, as optimisers square them: a gradient whose square overflows is as bad as a NaN.
Tensor squaredGradients(const Program& program) {
    Tensor total = scalar(*program.graph, 0);
    for (const auto& [name, gradient] : program.gradients) total = total + sumAll(gradient * gradient);
    return total;
}

std::map<std::string, Tensor> shapedGradients(const Program& program, const UpdateRules& rules) {
    std::map<std::string, Tensor> shaped = program.gradients;
    Tensor squares = scalar(*program.graph, 0);
    for (auto& [name, gradient] : shaped) {
        const Tensor parameter = state(*program.graph, name, gradient.shape());
        const bool penalises =
            !optimizerDefinition(rules.optimizerOf(program.states.at(name)).type).addsPenalties;
        if (penalises && rules.l1 > 0) {
            const Tensor positive = less(scalar(parameter, 0), parameter);
            gradient = gradient + (positive - less(parameter, scalar(parameter, 0))) * rules.l1;
        }
        if (penalises && rules.l2 > 0) gradient = gradient + parameter * (2 * rules.l2);
        if (rules.clipValue > 0) gradient = clamp(gradient, -rules.clipValue, rules.clipValue);
        if (rules.clipNorm > 0) squares = squares + sumAll(gradient * gradient);
    }
    if (rules.clipNorm == 0) return shaped;
    const Tensor factor = clamp(rules.clipNorm / (sqrt(squares) + 1e-6), 0, 1);
    for (auto& [name, gradient] : shaped) gradient = gradient * factor;
    return shaped;
}

/// Until there have been that many steps, it is the mean of all so far.
void addAverages(Program& program, Tensor updates, int64_t steps) {
    // Early on it spans a quarter of the steps so far, or a short run would keep its untrained start.
    const Tensor share = 1 / clamp(updates * 0.25, 1, static_cast<double>(steps));
    for (const auto& [name, spec] : std::map(program.states)) {
        if (spec.role != StateSpec::Role::Parameter || spec.rateFactor == 0) continue;
        program.graph->setLayer(spec.layer);
        const Tensor average =
            program.declare(averageOf(name), {spec.shape, StateSpec::Role::Optimizer, {}, spec.layer});
        if (program.gradients.contains(name))
            program.assignments[averageOf(name)] = average + (program.assignments.at(name) - average) * share;
    }
}

}  // namespace

void addUpdate(Program& program, Tensor loss, const UpdateRules& rules) {
    Graph& graph = *program.graph;
    Tensor forward = loss;
    for (const auto& [name, statistic] : program.assignments) forward = forward + sumAll(statistic);
    std::optional<LossScale> scale;
    if (program.precision == Precision::F16) scale.emplace(program);
    addGradients(program, loss, scale);
    if (rules.allReduce) {
        std::vector means{&forward};
        for (auto* group : {&program.gradients, &program.assignments}) {
            for (auto& [name, value] : *group) means.push_back(&value);
        }
        rules.allReduce(means);
    }
    const Tensor backward = squaredGradients(program);
    // A sum is finite only if all its terms are.
    program.guard =
        map(Function::IsFinite, {forward + (scale ? scale->incurableOverflow(backward) : backward)});
    const Tensor rate = input(graph, kLearningRateInput, {});
    const Tensor step = input(graph, kStepInput, {});
    const Tensor updates = scale ? scale->updatesAmong(step) : step;
    for (const auto& [name, gradient] : shapedGradients(program, rules)) {
        const StateSpec& spec = program.states.at(name);
        graph.setLayer(spec.layer);
        const Choice optimizer = rules.optimizerOf(spec);
        const OptimizerDefinition& definition = optimizerDefinition(optimizer.type);
        const Tensor next = definition.update({program,
                                               name,
                                               {definition.settings, optimizer.settings},
                                               state(graph, name, spec.shape),
                                               gradient,
                                               rate * spec.rateFactor,
                                               updates,
                                               rules.l1,
                                               rules.l2,
                                               rules.hiddenLayers.contains(spec.layer)});
        program.assignments[name] =
            rules.clipWeights > 0 ? clamp(next, -rules.clipWeights, rules.clipWeights) : next;
    }
    if (rules.averagedSteps > 0) addAverages(program, updates, rules.averagedSteps);
    graph.setLayer(kNoLayer);
    if (scale) scale->skipOnOverflow(backward);
}

}  // namespace espalier
