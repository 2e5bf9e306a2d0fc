#include "core/exchange/onnx_in/onnx_file.h"

#include <QFile>
#include <algorithm>
#include <cmath>
#include <cstring>

#include <onnx/onnx_pb.h>

#include "core/base/memory.h"
#include "core/base/text.h"
#include "core/model/narrow_floats.h"
#include "core/project/network/blocks.h"

namespace espalier::onnx_in {
namespace {

namespace fs = std::filesystem;
using Proto = onnx::TensorProto;

constexpr int kMostAxes = 8;
/// Before it, operators broadcast by other rules than NumPy's.
constexpr int kOldestOpset = 7;

template <class Stored>
Numbers unpacked(std::string_view bytes) {
    Numbers values(bytes.size() / sizeof(Stored));
    for (size_t index = 0; index < values.size(); ++index) {
        Stored stored;
        std::memcpy(&stored, bytes.data() + index * sizeof stored, sizeof stored);
        values[index] = static_cast<double>(stored);
    }
    return values;
}

struct Encoding {
    Type type;
    int64_t bytes;
    Numbers (*unpack)(std::string_view);
};

template <class Stored>
constexpr Encoding encodingAs(Type type) {
    return {type, sizeof(Stored), unpacked<Stored>};
}

Encoding encodingOf(int64_t code) {
    static const std::map<int64_t, Encoding> kEncodings{{Proto::FLOAT, encodingAs<float>(Type::Real)},
                                                        {Proto::DOUBLE, encodingAs<double>(Type::Real)},
                                                        {Proto::FLOAT16, encodingAs<uint16_t>(Type::Real)},
                                                        {Proto::BFLOAT16, encodingAs<uint16_t>(Type::Real)},
                                                        {Proto::INT64, encodingAs<int64_t>(Type::Integer)},
                                                        {Proto::INT32, encodingAs<int32_t>(Type::Integer)},
                                                        {Proto::BOOL, encodingAs<uint8_t>(Type::Truth)},
                                                        {Proto::STRING, encodingAs<char>(Type::Text)}};
    if (const auto found = kEncodings.find(code); found != kEncodings.end()) return found->second;
    const bool isNamed = code > 0 && code < 100 && Proto::DataType_IsValid(static_cast<int>(code));
    throw Error("values of type {} cannot be imported. Export the model in 32-bit floats.",
                isNamed ? Proto::DataType_Name(static_cast<Proto::DataType>(code)) : std::to_string(code));
}

/// Where a model's weights may really lie. Hugging Face's cache fills CACHE/models--NAME/snapshots/ with
/// links into that repository's blobs, which may lead on to the blobs of the whole cache.
std::vector<Path> homesOf(const Path& model) {
    std::error_code ignored;
    const Path folder = fs::canonical(model.parent_path(), ignored);
    std::vector<Path> homes{folder, fs::canonical(model, ignored).parent_path()};
    for (Path above = folder; above.has_relative_path(); above = above.parent_path()) {
        const Path repository = above.parent_path();
        if (above.filename() == "snapshots" && repository.filename().string().find("--") != std::string::npos)
            homes.insert(homes.end(), {repository / "blobs", repository.parent_path() / "blobs"});
    }
    return homes;
}

bool isWithin(const Path& file, const Path& folder) {
    const Path relative = file.lexically_relative(folder);
    return !relative.empty() && *relative.begin() != "..";
}

std::string externalBytes(const Proto& tensor, const Path& model, int64_t length) {
    std::map<std::string, std::string> entries;
    for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
    const std::string& location = entries["location"];
    // Links are followed first, so that none can lead to the user's other files.
    std::error_code ignored;
    const Path named = (model.parent_path() / location).lexically_normal(),
               file = fs::canonical(model.parent_path() / location, ignored);
    if (model.empty() || !isWithin(named, model.parent_path().lexically_normal()) ||
        !fs::is_regular_file(file, ignored) ||
        std::ranges::none_of(homesOf(model), [&](const Path& home) { return isWithin(file, home); }))
        throw Error("its values are said to be in {}, which is no file in the model's own folder. Put that "
                    "file beside the model.",
                    inQuotes(location));
    QFile stored(file);
    const qint64 offset = QByteArray::fromStdString(entries["offset"]).toLongLong();
    if (!stored.open(QIODevice::ReadOnly) || offset < 0 || length > stored.size() - offset ||
        !stored.seek(offset))
        throw Error("{} is cut off or cannot be read.", inQuotes(location));
    return stored.read(length).toStdString();
}

/// 0.1, where the float is 0.100000001, as it will show in a layer's settings.
double asTyped(float value) { return QByteArray::fromStdString(fmt::format("{}", value)).toDouble(); }

class Parser {
public:
    explicit Parser(Path path) : path_(std::move(path)) {}

    ConstantPointer read(const Proto& tensor) {
        return at("the tensor " + inQuotes(tensor.name()), [&] {
            const Encoding encoding = encodingOf(tensor.data_type());
            ConstantTensor known{encoding.type, {tensor.dims().begin(), tensor.dims().end()}};
            known.format = formatWithCode(tensor.data_type());
            if (known.shape.size() > kMostAxes || hasBatch(known.shape))
                throw Error("it has a negative length, or over {} axes.", kMostAxes);
            const int64_t count = elementCount(known.shape);
            fill(known, tensor, encoding, count);
            if (std::ssize(known.values) + std::ssize(known.texts) != count)
                throw Error("its shape is {}, but it holds {}. The file is damaged.", describe(known.shape),
                            counted(std::ssize(known.values), "value"));
            return std::make_shared<const ConstantTensor>(std::move(known));
        });
    }

    ConstantPointer read(const onnx::AttributeProto& attribute) {
        using Kind = onnx::AttributeProto;
        const auto listOf = [](Type type, const auto& values) {
            return std::make_shared<const ConstantTensor>(
                ConstantTensor{type, {values.size()}, {values.begin(), values.end()}});
        };
        switch (attribute.type()) {
        case Kind::FLOAT:
            return std::make_shared<const ConstantTensor>(
                ConstantTensor{Type::Real, {}, {asTyped(attribute.f())}});
        case Kind::INT:
            return std::make_shared<const ConstantTensor>(
                ConstantTensor{Type::Integer, {}, {static_cast<double>(attribute.i())}});
        case Kind::STRING:
            return std::make_shared<const ConstantTensor>(
                ConstantTensor{Type::Text, {}, {}, {attribute.s()}});
        case Kind::FLOATS:
            return listOf(Type::Real, attribute.floats());
        case Kind::INTS:
            return listOf(Type::Integer, attribute.ints());
        case Kind::STRINGS:
            return std::make_shared<const ConstantTensor>(
                ConstantTensor{Type::Text,
                               {attribute.strings_size()},
                               {},
                               {attribute.strings().begin(), attribute.strings().end()}});
        case Kind::TENSOR:
            return read(attribute.t());
        default:
            return nullptr;
        }
    }

private:
    void fill(ConstantTensor& known, const Proto& tensor, const Encoding& encoding, int64_t count) {
        const int32_t code = tensor.data_type();
        if (code == Proto::STRING) {
            known.texts.assign(tensor.string_data().begin(), tensor.string_data().end());
        } else if (tensor.data_location() == Proto::EXTERNAL) {
            // Any number of tensors may name the same bytes.
            requireMemory(4 * sizeof(double) * (externalValues_ += static_cast<double>(count)), "This model",
                          "It is too large to import here.");
            known.values = encoding.unpack(externalBytes(tensor, path_, count * encoding.bytes));
        } else if (tensor.has_raw_data()) {
            known.values = encoding.unpack(tensor.raw_data());
        } else if (code == Proto::FLOAT) {
            known.values.assign(tensor.float_data().begin(), tensor.float_data().end());
        } else if (code == Proto::DOUBLE) {
            known.values.assign(tensor.double_data().begin(), tensor.double_data().end());
        } else if (code == Proto::INT64) {
            known.values.assign(tensor.int64_data().begin(), tensor.int64_data().end());
        } else {
            known.values.assign(tensor.int32_data().begin(), tensor.int32_data().end());
        }
        if (code != Proto::FLOAT16 && code != Proto::BFLOAT16) return;
        for (double& value : known.values)
            value = widened(static_cast<uint16_t>(static_cast<int32_t>(value)),
                            code == Proto::FLOAT16 ? Precision::F16 : Precision::Bf16);
    }

    Path path_;
    double externalValues_ = 0;
};

Port portOf(const onnx::ValueInfoProto& info) {
    return at("the input " + inQuotes(info.name()), [&] {
        const onnx::TypeProto::Tensor& tensor = info.type().tensor_type();
        if (!tensor.has_shape() || tensor.shape().dim_size() > kMostAxes)
            throw Error("it is not a tensor with a known number of axes, up to {}.", kMostAxes);
        if (tensor.elem_type() == Proto::BFLOAT16)
            throw Error("it takes bfloat16. Export the model in 32-bit floats.");
        Port port{info.name(), typeWithCode(tensor.elem_type()), {}, formatWithCode(tensor.elem_type())};
        for (const auto& axis : tensor.shape().dim()) {
            if (axis.has_dim_value() && axis.dim_value() == 0) throw Error("it has an axis of length 0.");
            port.shape.push_back(axis.dim_value() > 0 ? axis.dim_value() : Port::kFree);
        }
        return port;
    });
}

bool isStandard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

}  // namespace

Integers ConstantTensor::integers() const {
    Integers whole;
    whole.reserve(values.size());
    for (const double value : values)
        whole.push_back(std::isnan(value) ? 0 : static_cast<int64_t>(std::clamp(value, -0x1p62, 0x1p62)));
    return whole;
}

Type typeWithCode(int64_t code) { return encodingOf(code).type; }

Format formatWithCode(int64_t code) {
    if (code == Proto::FLOAT) return Precision::F32;
    if (code == Proto::FLOAT16) return Precision::F16;
    if (code == Proto::BFLOAT16) return Precision::Bf16;
    return {};
}

double storedAs(double value, Format format) {
    return format ? rounded(static_cast<float>(value), *format) : value;
}

OnnxFile parseOnnx(std::string_view bytes, const Path& path) {
    onnx::ModelProto proto;
    OnnxFile file;
    const bool isWhole =
        bytes.size() <= INT32_MAX && proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
    for (const auto& opset : proto.opset_import()) {
        if (isStandard(opset.domain())) file.opset = std::max(file.opset, opset.version());
    }
    const onnx::GraphProto& graph = proto.graph();
    if (!isWhole || proto.opset_import().empty() || graph.output().empty())
        throw Error("it is cut off, or is not an ONNX model.");
    if (graph.node_size() > static_cast<int>(kMostLayers))
        throw Error("it has more than the limit of {}.", counted(kMostLayers, "operator"));
    const auto isOfOpset = [](const onnx::NodeProto& node) { return isStandard(node.domain()); };
    if (file.opset < kOldestOpset && std::ranges::any_of(graph.node(), isOfOpset))
        throw Error(
            "it has opset {}, and the oldest that can be imported is {}. Export it again with a newer "
            "one, or convert it with onnx.version_converter.",
            file.opset, kOldestOpset);
    Parser parser(path);
    for (const auto& entry : proto.metadata_props()) file.metadata[entry.key()] = entry.value();
    for (const Proto& tensor : graph.initializer()) file.initializers[tensor.name()] = parser.read(tensor);
    for (const auto& input : graph.input()) {
        if (!file.initializers.contains(input.name())) file.inputs.push_back(portOf(input));
    }
    for (const auto& output : graph.output()) {
        file.outputs.push_back(output.name());
        const int32_t code = output.type().tensor_type().elem_type();
        if (code == Proto::INT64 || code == Proto::INT32 || code == Proto::BOOL || code == Proto::STRING)
            file.discreteOutputs.insert(output.name());
    }
    for (const onnx::NodeProto& node : graph.node()) {
        Operator& read = file.operators.emplace_back(Operator{
            isStandard(node.domain()) || node.domain() == "ai.onnx.ml" ? node.op_type()
                                                                       : node.domain() + '.' + node.op_type(),
            node.name(),
            {node.input().begin(), node.input().end()},
            {node.output().begin(), node.output().end()}});
        for (const onnx::AttributeProto& attribute : node.attribute())
            read.attributes[attribute.name()] = parser.read(attribute);
    }
    return file;
}

}  // namespace espalier::onnx_in
