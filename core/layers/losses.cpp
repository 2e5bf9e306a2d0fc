// What training makes small. Each gives the mean over the batch; its second input is the target.
#include "core/layers/catalogue.h"

namespace espalier {
namespace {

[[noreturn]] void throwMismatch(const LayerContext& layer, const std::string& needed) {
    throw Error("{}, but {}. End the network with a dense layer whose units are \"auto\".", needed,
                layer.describeInput());
}

Tensor meanOfAll(Tensor x) { return reshape(mean(x, allAxes(x.rank())), {}); }

Tensor softmaxCrossEntropy(const LayerContext& layer) {
    const Tensor labels = layer.inputs[1];
    if (labels.node().type != ElementType::Index) {
        throw Error("it needs classes to compare with, but {} numbers. Use mean_squared_error instead.",
                    layer.describeInput(1));
    }
    const int64_t classes = layer.network.targetWidth;
    if (layer.x().shape() != Shape{kBatch, classes}) {
        throwMismatch(layer, fmt::format("it needs one score for each of the {} classes", classes));
    }
    return meanOfAll(crossEntropy(layer.x(), oneHot(labels, classes)));
}

Tensor meanSquaredError(const LayerContext& layer) {
    const Tensor target = layer.inputs[1];
    if (target.node().type == ElementType::Index) {
        throw Error("it compares numbers, but the target is a class. Use softmax_cross_entropy instead.");
    }
    if (layer.x().shape() != target.shape()) {
        throwMismatch(layer, "both its inputs must have one shape: " + layer.describeInput(1));
    }
    const Tensor difference = layer.x() - target;
    return meanOfAll(difference * difference);
}

}  // namespace

LayerDefinitions lossLayers() {
    return {
        {"softmax_cross_entropy",
         Family::Loss,
         "The loss for classes. It takes raw scores, one for each class.",
         {},
         softmaxCrossEntropy,
         1,
         2},
        {"mean_squared_error",
         Family::Loss,
         "The loss for numbers: the mean of the squared differences.",
         {},
         meanSquaredError,
         1,
         2},
    };
}

}  // namespace espalier
