// The operators of ai.onnx.ml with which scikit-learn's pipelines prepare a table.
#include <cmath>

#include "core/exchange/onnx_in/operators.h"

namespace espalier::onnx_in {
namespace {

using C = const Call&;
using S = NetworkBuilder&;

/// One number for all columns, or one for each.
OnnxValue perColumn(C call, const std::string& name) {
    const ConstantPointer values = call.attribute(name);
    if (!values || call[0].shape.empty() ||
        (values->values.size() != 1 && std::ssize(values->values) != call[0].shape.back()))
        throw Error("its attribute {} must have one number, or one for each column.", name);
    return OnnxValue(values);
}

OnnxValues scaler(C call, S builder) {
    OnnxValue x = call[0];
    if (call.attribute("offset")) x = builder.binary("subtract", x, perColumn(call, "offset"));
    if (call.attribute("scale")) x = builder.binary("multiply", x, perColumn(call, "scale"));
    return {x};
}

OnnxValues imputer(C call, S builder) {
    const OnnxValue &x = call[0], fill = perColumn(call, "imputed_value_floats");
    const double missing = call.real("replaced_value_float", 0);
    if (std::isnan(missing)) return {builder.combine("where", {builder.binary("equal", x, x), x, fill})};
    return {builder.combine("where", {builder.binary("equal", x, number(missing)), fill, x})};
}

OnnxValues normalizer(C call, S builder) {
    const OnnxValue& x = call[0];
    const std::string norm = call.word("norm", "MAX");
    if (norm != "L1" && norm != "L2") throw Error("it can be imported only with the norm L1 or L2.");
    const OnnxValue size =
        norm == "L1" ? builder.reduce("sum", builder.unary("abs", x), {-1})
                     : builder.unary("sqrt", builder.reduce("sum", builder.binary("multiply", x, x), {-1}));
    // A row of zeros stays as it is.
    return {
        builder.binary("divide", x, builder.binary("add", size, builder.binary("equal", size, number(0))))};
}

OnnxValues binarizer(C call, S builder) {
    return {builder.binary("less", number(call.real("threshold", 0)), call[0])};
}

OnnxValues columns(C call, S builder) {
    const OnnxValue x = call[0].reshaped(padRank(call[0].shape, 2));
    Integers indices = call.known(1).integers();
    for (int64_t& index : indices) index = axisAmong(index, x.shape.back());
    return {builder.slice(x, x.rank() - 1, indices)};
}

/// It only puts a name to each column.
OnnxValues zipMap(C call, S /*builder*/) {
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
