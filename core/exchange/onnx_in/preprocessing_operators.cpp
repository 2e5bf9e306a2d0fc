// The operators of ai.onnx.ml with which scikit-learn's pipelines prepare a table.
#include <cmath>

#include "core/exchange/onnx_in/operators.h"

namespace espalier::onnx_in {
namespace {

using C = const Call&;
using S = Sketch&;

/// One number for all columns, or one for each.
Operand perColumn(C call, const std::string& name) {
    const KnownPointer values = call.attribute(name);
    if (!values || call[0].shape.empty() ||
        (values->values.size() != 1 && std::ssize(values->values) != call[0].shape.back()))
        throw Error("its attribute {} must have one number, or one for each column.", name);
    return Operand(values);
}

Operands scaler(C call, S sketch) {
    Operand x = call[0];
    if (call.attribute("offset")) x = sketch.binary("subtract", x, perColumn(call, "offset"));
    if (call.attribute("scale")) x = sketch.binary("multiply", x, perColumn(call, "scale"));
    return {x};
}

Operands imputer(C call, S sketch) {
    const Operand &x = call[0], fill = perColumn(call, "imputed_value_floats");
    const double missing = call.real("replaced_value_float", 0);
    if (std::isnan(missing)) return {sketch.combine("where", {sketch.binary("equal", x, x), x, fill})};
    return {sketch.combine("where", {sketch.binary("equal", x, number(missing)), fill, x})};
}

Operands normalizer(C call, S sketch) {
    const Operand& x = call[0];
    const std::string norm = call.word("norm", "MAX");
    if (norm != "L1" && norm != "L2") throw Error("it can be imported only with the norm L1 or L2.");
    const Operand size =
        norm == "L1" ? sketch.reduce("sum", sketch.unary("abs", x), {-1})
                     : sketch.unary("sqrt", sketch.reduce("sum", sketch.binary("multiply", x, x), {-1}));
    // A row of zeros stays as it is.
    return {sketch.binary("divide", x, sketch.binary("add", size, sketch.binary("equal", size, number(0))))};
}

Operands binarizer(C call, S sketch) {
    return {sketch.binary("less", number(call.real("threshold", 0)), call[0])};
}

Operands columns(C call, S sketch) {
    const Operand x = call[0].reshaped(padRank(call[0].shape, 2));
    Integers indices = call.known(1).integers();
    for (int64_t& index : indices) index = axisAmong(index, x.shape.back());
    return {sketch.slice(x, x.rank() - 1, indices)};
}

/// It only puts a name to each column.
Operands zipMap(C call, S /*sketch*/) {
    call.attribute("classlabels_int64s");
    call.attribute("classlabels_strings");
    return {call[0]};
}

}  // namespace

Translations preprocessingOperators() {
    return {{"Scaler", scaler},
            {"Imputer", imputer},
            {"Normalizer", normalizer},
            {"Binarizer", binarizer},
            {"ArrayFeatureExtractor", columns},
            {"ZipMap", zipMap}};
}

}  // namespace espalier::onnx_in
