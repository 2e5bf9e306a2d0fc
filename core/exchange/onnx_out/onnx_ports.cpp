#include "core/exchange/onnx_out/onnx_ports.h"

#include "core/data/table/values/raw_values.h"

namespace espalier {
namespace {

using Conversion = InputPort::Conversion;

/// ONNX compares text exactly, so the other spellings of each category are listed too.
std::string lookUp(OnnxBuilder& builder, const std::string& text, const InputPort& port) {
    Names keys{""};
    Integers values{kNoCategory};
    for (const auto& [key, code] : spellingsOf(*port.column)) {
        keys.push_back(key);
        values.push_back(code);
    }
    const std::string found = builder.node(
        "LabelEncoder", {text},
        {{"keys_strings", keys}, {"values_int64s", values}, {"default_int64", int64_t{kNoCategory}}});
    return builder.node("Reshape", {found, builder.integers(withBatch(port.shape))});
}

/// Takes off each column's origin, and makes NaN of its codes for a missing value. The result is in floats.
std::string subtractOrigins(OnnxBuilder& builder, const std::string& raw,
                            const std::vector<ColumnSchema>& columns, bool inDoubles) {
    const auto perColumn = [&](const std::function<double(const ColumnSchema&)>& of) {
        Numbers values;
        std::ranges::transform(columns, std::back_inserter(values), of);
        return inDoubles ? builder.doubles(values)
                         : builder.floats({{std::ssize(values)}, {values.begin(), values.end()}});
    };
    std::string centred = builder.node("Sub", {raw, perColumn(&ColumnSchema::origin)});
    // What a float cannot hold of an origin that is far from zero.
    const auto remainder = [](const ColumnSchema& column) {
        return column.origin - static_cast<float>(column.origin);
    };
    if (inDoubles) {
        centred = builder.cast(centred, onnx::TensorProto::FLOAT);
    } else if (std::ranges::any_of(columns, [&](const ColumnSchema& column) {
                   return std::abs(remainder(column)) * column.scale > 1e-6;
               })) {
        centred = builder.node("Sub", {centred, perColumn(remainder)});
    }
    size_t mostCodes = 0;
    for (const ColumnSchema& column : columns) mostCodes = std::max(mostCodes, column.missing.codes.size());
    for (size_t index = 0; index < mostCodes; ++index) {
        const std::string codes = perColumn([&](const ColumnSchema& column) {
            return index < column.missing.codes.size() ? column.missing.codes[index] : NAN;
        });
        centred = builder.node("Where", {builder.node("Equal", {raw, codes}), builder.scalar(NAN), centred});
    }
    return centred;
}

/// A longer sequence makes the padding negative, which ONNX refuses in a shape. Pad would cut it without a
/// word.
std::string paddedTo(OnnxBuilder& builder, const std::string& sequences, const Shape& shape) {
    const std::string scaled =
        builder.node("Mul", {builder.node("Shape", {sequences}), builder.integers({1, -1, 1})});
    const std::string lacking = builder.node("Add", {scaled, builder.integers({0, shape[0], 0})});
    const std::string padded = builder.node("Concat", {sequences, builder.node("ConstantOfShape", {lacking})},
                                            {{"axis", int64_t{1}}});
    return builder.node("Reshape", {padded, builder.integers(withBatch(shape))});
}

Shape shapeOfColumns(const InputPort& port, int64_t width) {
    Shape shape = withBatch(port.shape);
    shape.push_back(width);
    return shape;
}

onnx::TensorProto::DataType realType(bool doubles) {
    return doubles ? onnx::TensorProto::DOUBLE : onnx::TensorProto::FLOAT;
}

}  // namespace

bool shareOnnxInput(const std::vector<InputPort>& ports) {
    return std::ranges::count(ports, Conversion::SubtractOrigin, &InputPort::conversion) == std::ssize(ports);
}

Names claimOnnxInputs(OnnxBuilder& builder, const InputSchema& input, bool isOnlyInput) {
    const std::vector<InputPort> ports = input.ports();
    const std::string first = isOnlyInput ? "input" : input.name;
    if (shareOnnxInput(ports)) return {builder.claim(first)};
    Names names;
    for (const InputPort& port : ports) {
        const std::string further = isOnlyInput ? port.name : input.name + '_' + port.name;
        names.push_back(builder.claim(port.column != nullptr ? port.name : names.empty() ? first : further));
    }
    return names;
}

std::map<std::string, std::string> addOnnxInputs(OnnxBuilder& builder, const InputSchema& input,
                                                 const Names& names) {
    const std::vector<InputPort> ports = input.ports();
    const std::vector<ColumnSchema> columns = input.columns();
    const bool inDoubles = std::ranges::any_of(columns, &ColumnSchema::needsDoubles);
    if (shareOnnxInput(ports)) {
        builder.addInput(names[0], realType(inDoubles), shapeOfColumns(ports[0], std::ssize(ports)));
        return {{ports[0].feed, subtractOrigins(builder, names[0], columns, inDoubles)}};
    }

    std::map<std::string, std::string> feeds;
    Names raw;
    std::vector<ColumnSchema> numbers;
    for (size_t index = 0; index < ports.size(); ++index) {
        const InputPort& port = ports[index];
        const std::string& name = names[index];
        if (port.conversion == Conversion::LookUp) {
            builder.addInput(name, onnx::TensorProto::STRING, shapeOfColumns(port, 1));
            feeds[port.feed] = lookUp(builder, name, port);
        } else if (port.conversion == Conversion::SubtractOrigin) {
            const bool isDouble = port.column->needsDoubles();
            builder.addInput(name, realType(isDouble), shapeOfColumns(port, 1));
            raw.push_back(inDoubles && !isDouble ? builder.cast(name, onnx::TensorProto::DOUBLE) : name);
            // A code such as -99.9 arrives as the nearest float.
            for (double& code : numbers.emplace_back(*port.column).missing.codes)
                code = isDouble ? code : static_cast<float>(code);
        } else if (port.isPadded) {
            builder.addInput(name, onnx::TensorProto::FLOAT,
                             {kBatch, OnnxBuilder::kAnyLength, port.shape[1]});
            feeds[port.feed] = paddedTo(builder, name, port.shape);
        } else {
            builder.addInput(
                feeds[port.feed] = name,
                port.type == DType::Int32 ? onnx::TensorProto::INT64 : onnx::TensorProto::FLOAT,
                port.hasFreeLength ? Shape{kBatch, OnnxBuilder::kAnyLength} : withBatch(port.shape));
        }
    }
    if (!numbers.empty()) {
        const std::string& feed =
            std::ranges::find(ports, Conversion::SubtractOrigin, &InputPort::conversion)->feed;
        feeds[feed] = subtractOrigins(builder, builder.node("Concat", raw, {{"axis", int64_t{-1}}}), numbers,
                                      inDoubles);
    }
    return feeds;
}

}  // namespace espalier
