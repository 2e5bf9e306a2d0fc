// What training makes small. Each gives a mean over the batch; its second input is the target.
#include "core/layers/catalogue.h"
#include "core/layers/padding.h"
#include "core/tasks/box_grid.h"

namespace espalier {
namespace {

using Context = const LayerContext&;

bool hasLabels(Context layer) {
    return layer.target(1) != nullptr && layer.inputs[1].node().type == DType::Int32;
}

int64_t classCount(Context layer) { return elementCount(layer.target(1)->shape); }

Tensor weighted(Context layer, Tensor x) {
    if (!layer.network.sampleWeights || x.shape().front() != kBatch) return x;
    Shape shape(x.rank(), 1);
    shape.front() = kBatch;
    return x * reshape(layer.network.sampleWeights, shape);
}

Tensor meanOfAll(Context layer, Tensor x) { return reshape(mean(weighted(layer, x), allAxes(x.rank())), {}); }

/// The second input, as numbers shaped like the first.
Tensor numericTarget(Context layer) {
    if (hasLabels(layer))
        throw Error("it compares numbers, but the target is a class. Use softmax_cross_entropy instead.");
    if (layer.sample(0) != layer.sample(1)) {
        throw Error("both its inputs must have one shape, but {} and {}. End the network with a dense layer "
                    "whose units are \"auto\".",
                    layer.describeInput(0), layer.describeInput(1));
    }
    return layer.inputs[1];
}

Tensor probabilityTarget(Context layer) {
    const Tensor target = layer.inputs[1];
    if (layer.network.standardised.contains(target.node().as<op::Reshape>() != nullptr ? target.input(0).id
                                                                                       : target.id)) {
        throw Error(
            "it needs classes or probabilities, but its target is standardised numbers. Use "
            "mean_squared_error instead or, if they are probabilities, set data.scaling to \"none\".");
    }
    return numericTarget(layer);
}

/// Class weights and smoothing follow PyTorch.
Tensor softmaxCrossEntropy(Context layer) {
    const int64_t classes = hasLabels(layer) ? classCount(layer) : layer.sample().back();
    if (layer.sample() != Shape{classes}) {
        throw Error("it needs one score for each of the {} classes, but {}. End the network with a dense "
                    "layer whose units are \"auto\".",
                    classes, layer.describeInput());
    }
    const Tensor truth = hasLabels(layer) ? oneHot(layer.inputs[1], classes) : probabilityTarget(layer);
    if (classes < 2)
        throw Error("it needs at least two classes. For a single number, use mean_squared_error.");
    if (!hasLabels(layer)) layer.network.predictions[layer.x().id] = softmax(layer.x(), 1);
    const double smoothing = layer.settings.number("smoothing");
    const Tensor shares =
        smoothing == 0 ? truth : truth * (1 - smoothing) + smoothing / static_cast<double>(classes);
    const Numbers& given = layer.settings.numbers("class_weights");
    if (given.empty()) return meanOfAll(layer, crossEntropy(layer.x(), shares));
    if (std::ssize(given) != classes)
        throw Error("class_weights must list {} numbers, one for each class, but has {}.", classes,
                    given.size());
    const Tensor weights = constant(*truth.graph, given, {classes});
    const Tensor losses = crossEntropy(layer.x(), shares * weights);
    if (!hasLabels(layer)) return meanOfAll(layer, losses);
    // By the mean weight of the whole batch, so that the ranks' parts add up to the loss of one program.
    if (layer.network.hasPartOfBatch && layer.inputNames[1] == kTargetField)
        return meanOfAll(layer, losses) / sumAll(input(*truth.graph, kClassSharesInput, {classes}) * weights);
    return sumAll(weighted(layer, losses)) / sumAll(truth * weights);
}

Tensor binaryCrossEntropy(Context layer) {
    const Tensor x = layer.x();
    if (hasLabels(layer) && (classCount(layer) != 2 || layer.sample() != Shape{1})) {
        throw Error("it needs two classes and one score, but there are {} classes and {}. Use a dense layer "
                    "of 1 unit, or softmax_cross_entropy.",
                    classCount(layer), layer.describeInput());
    }
    const Tensor truth =
        hasLabels(layer) ? slice(oneHot(layer.inputs[1], 2), 1, 1, 1) : probabilityTarget(layer);
    // The softmax of two scores half the logit either side of zero is its sigmoid.
    layer.network.predictions[x.id] =
        hasLabels(layer) ? x * constant(*x.graph, {-0.5, 0.5}, {2}) : sigmoid(x);
    const Tensor rising = map(Function::Softplus, {x});
    return meanOfAll(layer, rising - x * truth);
}

Tensor meanSquaredError(Context layer) {
    const Tensor difference = layer.x() - numericTarget(layer);
    return meanOfAll(layer, difference * difference);
}

Tensor huber(Context layer) {
    const Tensor difference = layer.x() - numericTarget(layer);
    const Tensor near = clamp(difference, -layer.settings.number("delta"), layer.settings.number("delta"));
    return meanOfAll(layer, near * (difference - near * 0.5));
}

/// A picture counts alike however few of its pixels are labelled, and its Dice is over the classes that it
/// has.
Tensor maskLoss(Context layer) {
    const Shape scores = layer.sample();
    if (scores.size() != 3 || layer.sample(1) != Shape{1, scores[1], scores[2]} ||
        (layer.target(1) != nullptr && scores != layer.target(1)->shape))
        throw Error("it needs a score for each class at each pixel of a mask, but {} and {}. End the network "
                    "with a conv2d of the picture's size whose filters are \"auto\".",
                    layer.describeInput(0), layer.describeInput(1));
    const Tensor numbers = layer.inputs[1], logarithms = logSoftmax(layer.x(), 1);
    const Tensor truth = equal(numbers, reshape(arange(logarithms, 1), {scores[0], 1, 1}));
    const Tensor areas = sum(truth, {2, 3}), isPresent = less(scalar(areas, 0), areas);
    const auto atLeastOne = [](Tensor count) { return map(Function::Max, {count, scalar(count, 1)}); };
    const Tensor entropy = -sum(sum(truth * logarithms, {2, 3}), {1}) / atLeastOne(sum(areas, {1}));
    const Tensor chances = exp(logarithms) * less(scalar(numbers, -1), numbers);
    const Tensor dice = sum(chances * truth, {2, 3}) * 2 / (sum(chances, {2, 3}) + areas + 1);
    return meanOfAll(layer, entropy + sum(isPresent * (1 - dice), {1}) / atLeastOne(sum(isPresent, {1})) *
                                          layer.settings.number("dice"));
}

Tensor boxLossLayer(Context layer) {
    const Shape grid = layer.sample();
    if (grid.size() != 3 || grid[0] <= kBoxValues || layer.sample(1) != Shape{grid[0] + 1, grid[1], grid[2]})
        throw Error("it needs boxes as the target, and a grid with a quarter of the picture's sides, but {} "
                    "and {}. End the network with a conv2d of that size whose filters are \"auto\".",
                    layer.describeInput(0), layer.describeInput(1));
    return meanOfAll(layer, boxLoss(layer.x(), layer.inputs[1]));
}

LayerDefinition loss(std::string type, std::string help, std::vector<Setting> settings,
                     const std::function<Tensor(Context)>& build, int mostInputs = 2) {
    settings.push_back(Setting::number("weight", 1, 0, 1e9, "Its share in the sum of all losses."));
    return {std::move(type),
            Family::Loss,
            std::move(help),
            std::move(settings),
            [build](Context layer) { return build(layer) * layer.settings.number("weight"); },
            1,
            mostInputs};
}

LayerDefinition lossOf(const Task& task, const TaskLoss& own) {
    return loss(own.type, own.help, {}, [&task, own](Context layer) {
        if (layer.target(1) == nullptr || layer.target(1)->task != &task)
            throw Error("it needs a target whose task is {}. Choose that task for the data, or another loss.",
                        task.name());
        layer.network.predictions[layer.x().id] = own.inverseLink(layer.x());
        return meanOfAll(layer, own.of(layer.x(), numericTarget(layer)));
    });
}

}  // namespace

LayerDefinitions lossLayers() {
    LayerDefinitions all{
        loss("softmax_cross_entropy",
             "The loss for classes, or for shares of them. It takes raw scores, one for each class.",
             {Setting::number("smoothing", 0, 0, 1,
                              "The share of the target that is spread over all classes."),
              Setting::numbers("class_weights", {}, 1e-9, 1e9,
                               "How much each class counts, in their order. Empty for all alike.")},
             softmaxCrossEntropy),
        loss("binary_cross_entropy",
             "The loss for two classes, or for probabilities. It takes one raw score for each.", {},
             binaryCrossEntropy),
        loss("mean_squared_error", "The loss for numbers: the mean of the squared differences.", {},
             meanSquaredError),
        loss("mean_absolute_error", "The mean size of the differences, which outliers sway less.", {},
             [](Context layer) { return meanOfAll(layer, abs(layer.x() - numericTarget(layer))); }),
        loss("huber", "Squared for small differences, and linear for large ones.",
             {Setting::number("delta", 1, 1e-9, 1e9, "Where one turns into the other.")}, huber),
        loss("mask_loss",
             "The loss for masks: cross-entropy for each pixel, with Dice. It takes raw scores, one channel "
             "for each class.",
             {Setting::number("dice", 1, 0, 1e3, "How much 1 - Dice counts beside the cross-entropy.")},
             maskLoss),
        loss("box_loss",
             "The loss for boxes. It takes a cell for every 4 × 4 pixels, with a raw score for each class, "
             "an offset and a size.",
             {}, boxLossLayer),
        loss(
            "mean_loss", "Makes any layer a loss: the mean of its values.", {},
            [](Context layer) {
                return meanOfAll(layer, layer.mask() ? meanOver(layer.x(), layer.mask(), {1, 2}) : layer.x());
            },
            1),
    };
    for (const Task* task : taskCatalogue()) {
        if (const std::optional<TaskLoss> own = task->ownLoss()) all.push_back(lossOf(*task, *own));
    }
    return all;
}

}  // namespace espalier
