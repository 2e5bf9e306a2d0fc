#include "core/model/safetensors.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/model/narrow_floats.h"

namespace espalier {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kLengthBytes = 8;
constexpr uint64_t kMostHeaderBytes = 100'000'000;

/// A file need not be aligned.
template <class Stored>
Stored storedAt(std::string_view bytes, size_t index) {
    Stored value;
    std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
    return value;
}

template <class Stored>
void append(std::string& bytes, Stored value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

Array tensorFrom(const Json& entry, std::string_view bytes) {
    const std::string type = entry.at("dtype");
    const size_t size = type == "F64" ? 8 : type == "F32" ? 4 : type == "F16" || type == "BF16" ? 2 : 0;
    if (size == 0) throw Error("its type {} cannot be read. Save it as F32, F16 or BF16.", inQuotes(type));
    Array array{entry.at("shape")};
    const auto isLength = [](int64_t length) { return length >= 0; };
    if (!std::ranges::all_of(array.shape, isLength) || elementCount(array.shape) * size != bytes.size())
        throw Error("its shape does not fit its {}. The file is damaged.",
                    counted(std::ssize(bytes), "byte"));
    array.values.resize(bytes.size() / size);
    if (size == sizeof(float) && !bytes.empty()) {
        std::memcpy(array.values.data(), bytes.data(), bytes.size());
        return array;
    }
    for (size_t index = 0; index < array.values.size(); ++index) {
        array.values[index] = size == 8 ? static_cast<float>(storedAt<double>(bytes, index))

                                        : widened(storedAt<uint16_t>(bytes, index),
                                                  type == "F16" ? Precision::F16 : Precision::Bf16);
    }
    return array;
}

TensorFile fileFrom(const Json& header, std::string_view data) {
    TensorFile file;
    uint64_t claimed = 0;
    readEach(&header, "its header", [&](const std::string& name, const Json& entry) {
        if (name == "__metadata__") {
            if (!entry.is_null()) entry.get_to(file.metadata);
            return;
        }
        const auto [begin, end] = entry.at("data_offsets").get<std::array<uint64_t, 2>>();
        if (begin > end || end > data.size())
            throw Error("{} lies past the end. The file is cut off.", inQuotes(name));
        claimed += end - begin;
        if (claimed > data.size()) throw Error("its tensors overlap. The file is damaged.");
        const std::string type = entry.at("dtype");
        if (!type.starts_with('I') && !type.starts_with('U') && type != "BOOL")
            file.tensors[name] =
                at(inQuotes(name), [&] { return tensorFrom(entry, data.substr(begin, end - begin)); });
    });
    return file;
}

}  // namespace

std::string safetensorsBytes(const TensorFile& file, Precision precision) {
    Json header{{"__metadata__", file.metadata}};
    header["__metadata__"]["format"] = "pt";
    std::string data;
    for (const auto& [name, array] : file.tensors) {
        const size_t begin = data.size();
        for (const float value : array.values) {
            if (std::isinf(rounded(value, precision)) && std::isfinite(value))
                throw Error("{} holds {:g}, which is too large for {}. Choose bf16 or f32.", inQuotes(name),
                            value, nameOf(precision));
            precision == Precision::F32 ? append(data, value) : append(data, narrowed(value, precision));
        }
        header[name] = {{"dtype", precision == Precision::F32   ? "F32"
                                  : precision == Precision::F16 ? "F16"
                                                                : "BF16"},
                        {"shape", array.shape},
                        {"data_offsets", {begin, data.size()}}};
    }
    std::string text = compactJson(header), bytes;
    text.append((8 - text.size() % 8) % 8, ' ');
    append(bytes, uint64_t{text.size()});
    return bytes + text + data;
}

TensorFile parseSafetensors(std::string_view bytes) {
    const uint64_t length = bytes.size() < kLengthBytes ? UINT64_MAX : storedAt<uint64_t>(bytes, 0);
    if (length > kMostHeaderBytes || length > bytes.size() - kLengthBytes)
        throw Error("it is cut off, or is not a safetensors file.");
    try {
        return fileFrom(parseJson(bytes.substr(kLengthBytes, length)), bytes.substr(kLengthBytes + length));
    } catch (const Json::exception& error) {
        throw Error("its header is damaged ({}).", error.what());
    }
}

}  // namespace espalier
