#include "core/optim/update.h"

#include "core/graph/gradient.h"
#include "core/graph/ops.h"
#include "core/optim/optimizers.h"

namespace espalier {
namespace {

void addGradients(Program& program, Tensor loss) {
    std::vector<std::string> names;
    std::vector<Tensor> parameters;
    for (const auto& [name, spec] : program.states) {
        if (spec.role != StateSpec::Role::Parameter) continue;
        names.push_back(name);
        parameters.push_back(state(*program.graph, name, spec.shape));
    }
    const std::vector<Tensor> found = gradients(loss, parameters);
    for (size_t place = 0; place < names.size(); ++place) {
        if (found[place]) program.gradients[names[place]] = found[place];
    }
}

/// One sum is finite only if all its terms are. Gradients go in squared, as optimisers square them.
void addGuard(Program& program, Tensor loss) {
    Tensor total = loss;
    for (const auto& [name, gradient] : program.gradients) total = total + sumAll(gradient * gradient);
    for (const auto& [name, statistic] : program.assignments) total = total + sumAll(statistic);
    program.guard = map(Function::IsFinite, {total});
}

}  // namespace

void addUpdate(Program& program, Tensor loss, const Choice& optimizer) {
    Graph& graph = *program.graph;
    addGradients(program, loss);
    addGuard(program, loss);
    const OptimizerDefinition& definition = optimizerDefinition(optimizer.type);
    const Tensor rate = input(graph, kLearningRateInput, {});
    const Tensor step = input(graph, kStepInput, {});
    for (const auto& [name, gradient] : program.gradients) {
        graph.setLayer(program.states.at(name).layer);
        const Tensor parameter = state(graph, name, gradient.shape());
        const Settings settings(definition.settings, optimizer.settings);
        program.assignments[name] =
            definition.update({program, name, settings, parameter, gradient, rate, step});
    }
    graph.setLayer(kNoLayer);
}

}  // namespace espalier
