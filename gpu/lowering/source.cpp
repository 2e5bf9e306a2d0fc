#include "gpu/lowering/source.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/runtime/strided.h"

namespace espalier::gpu {
namespace {

constexpr const char* kHelpers = R"(
FUNCTION unsigned short toBf16(float x) {
const unsigned bits = __float_as_int(x);
return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
FUNCTION float fromBf16(unsigned short bits) { return __int_as_float((unsigned)bits << 16); }
template <class T> struct alignas(4 * sizeof(T)) Vector { T at[4]; };
)";

/// Writes the functions of a kernel's parts, and gives the statements that call them.
class KernelWriter {
public:
    explicit KernelWriter(const Generated& kernel) : parts_(kernel.parts()) {}

    /// Each block takes an equal run of each part's indices. `block` counts from the first of these blocks.
    std::string phases(const std::vector<KernelPart>& parts, const std::string& block, int64_t blocks) {
        std::string text;
        for (size_t phase = 0; phase < parts.size(); ++phase) {
            const KernelPart& part = parts[phase];
            const bool isOneRound = parts.size() == 1 && blocks * kBlock >= part.indices;
            const int64_t run = isOneRound ? kBlock : part.indices / blocks;
            text += fmt::format("PHASE({0})\n#pragma unroll 1\nfor (long long i = thread; i < {1} && {2} * "
                                "{1}LL + i < {3}; i += {4}) ",
                                phase, run, block, part.indices, kBlock);
            text += call(part, fmt::format("{} * {}LL + i", block, run));
        }
        return text;
    }

    std::string functions;
    int arguments = 0;

private:
    /// A restricted pointer may be read through a cache that misses what other phases write.
    bool isAliased(const KernelPart::Argument& argument) const {
        return std::ranges::any_of(parts_, [&](const KernelPart* part) {
            return std::ranges::any_of(part->arguments, [&](const KernelPart::Argument& other) {
                return &other != &argument && other.conflictsWith(argument);
            });
        });
    }

    std::string call(const KernelPart& part, const std::string& index) {
        const std::string name = fmt::format("part{}", written_++);
        std::string parameters, values;
        for (size_t position = 0; position < part.arguments.size(); ++position) {
            const KernelPart::Argument& argument = part.arguments[position];
            parameters += fmt::format(", {} {}p{}", argument.type, isAliased(argument) ? "" : "__restrict__ ",
                                      position);
            values += fmt::format(", ({})given.at[{}]", argument.type, arguments++);
        }
        functions +=
            fmt::format("FUNCTION void {}(long long wideIndex{}) {{\n{}}}\n", name, parameters, part.body);
        return fmt::format("{}({}{});\n", name, index, values);
    }

    std::vector<const KernelPart*> parts_;
    int written_ = 0;
};

}  // namespace

Walk stridedWalk(const Shape& shape, size_t axes, const Strides& strides, int64_t offset, int64_t elements) {
    Walk walk{.offset = offset};
    if (std::ranges::any_of(strides, [](int64_t stride) { return stride < 0; })) return walk;
    int64_t reach = offset;
    for (size_t axis = 0; axis < shape.size(); ++axis) reach += (shape[axis] - 1) * strides[axis];
    for (size_t axis = 0; axis < axes; ++axis) {
        if (shape[axis] == 1) continue;
        reach -= (shape[axis] - 1) * strides[axis];
        if (strides[axis] * shape[axis] != elements || reach >= strides[axis]) break;
        walk.slices *= shape[axis];
        elements = strides[axis];
    }
    return walk;
}

const char* typeText(DType type) {
    if (type == DType::Float32) return "float";
    if (type == DType::Int32) return "int";
    return type == DType::Level8 ? "unsigned char" : "unsigned short";
}

std::string widenedText(DType type, const std::string& stored) {
    if (type == DType::Bf16) return fmt::format("fromBf16({})", stored);
    if (type == DType::F16) return fmt::format("fromF16({})", stored);
    const float unit = traitsOf(type).unit;
    return unit == 1 ? stored : fmt::format("({} * {})", stored, floatText(unit));
}

std::string narrowedText(DType type, const std::string& value) {
    if (type == DType::Bf16) return fmt::format("toBf16({})", value);
    return type == DType::F16 ? fmt::format("toF16({})", value) : value;
}

std::string PartWriter::add(Region region, const char* type, int64_t elementBytes, Walk walk, bool written) {
    part_.arguments.push_back({.region = region,
                               .type = fmt::format("{}{}*", written ? "" : "const ", type),
                               .written = written,
                               .slices = walk.slices,
                               .byteOffset = walk.offset * elementBytes});
    return fmt::format("p{}", part_.arguments.size() - 1);
}

std::string PartWriter::add(const Values& values, Walk walk, bool written) {
    return add(values.region(), typeText(values.type), traitsOf(values.type).bytes, walk, written);
}

std::string PartWriter::load(const Values& values, Walk walk, std::string_view at) {
    return widenedText(values.type, fmt::format("{}[{}]", reads(values, walk), at));
}

void PartWriter::store(const Values& values, Walk walk, std::string_view at, const std::string& value) {
    line("{}[{}] = {};", writes(values, walk), at, narrowedText(values.type, value));
}

KernelPart PartWriter::finish(int64_t indices, int64_t terms, int64_t largest) {
    largest = std::max(largest, indices);
    for (KernelPart::Argument& argument : part_.arguments) {
        argument.slices = std::gcd(argument.slices, indices);
        largest = std::max(largest, std::ssize(argument.region));
    }
    // 64-bit arithmetic takes the GPU several instructions.
    const bool isNarrow = largest <= INT32_MAX;
    part_.body = fmt::format("typedef {} Index;\ntypedef {} Signed;\nconst Index index = wideIndex;\n{}",
                             isNarrow ? "unsigned" : "long long", isNarrow ? "int" : "long long", part_.body);
    part_.indices = indices;
    part_.terms = terms;
    return std::move(part_);
}

std::string offsetText(std::string_view index, const Shape& shape, const Strides& strides) {
    const StridedViews view = mergeAxes({shape, {strides}}, 0);
    const Strides divisors = denseStrides(view.shape);
    std::string text;
    for (size_t axis = 0; axis < view.shape.size(); ++axis) {
        if (view.views[0][axis] == 0) continue;
        text += fmt::format("{}{} / {}", text.empty() ? "" : " + ", index, divisors[axis]);
        if (axis > 0) text += fmt::format(" % {}", view.shape[axis]);
        text += fmt::format(" * {}", view.views[0][axis]);
    }
    return text.empty() ? "0" : text;
}

std::string floatText(double value) {
    return fmt::format("__int_as_float({})", std::bit_cast<int32_t>(static_cast<float>(value)));
}

std::string sourceOf(const Generated& kernel) {
    KernelWriter writer(kernel);
    std::string body;
    int64_t blocks = 0;
    // A whole block takes one branch, as a barrier needs.
    for (const Generated::Chain& chain : kernel.chains) {
        body += fmt::format("{}if (block < {}) {{\n{}}}\n", blocks > 0 ? "else " : "", blocks + chain.blocks,
                            writer.phases(chain.phases, fmt::format("(block - {})", blocks), chain.blocks));
        blocks += chain.blocks;
    }
    if (!kernel.epilogue.empty()) {
        const std::string phases = writer.phases(kernel.epilogue, "0", 1);
        body += fmt::format("if (IS_LAST(given.at[{}], {})) {{\n{}}}\n", writer.arguments, blocks, phases);
    }
    return fmt::format(
        "struct Arguments {{ void* at[{}]; }};\n{}"
        "FUNCTION void run(const Arguments& given, unsigned block, int thread, int phase) {{\n{}}}\n",
        writer.arguments + 1, writer.functions, body);
}

void SourceFile::add(const std::string& kernelSource) {
    if (entries.empty()) text = kHelpers;
    const std::string& name = entries.emplace_back(fmt::format("kernel{}", entries.size()));
    text += fmt::format("namespace {0}_source {{\n{1}}}\nENTRY({0})\n", name, kernelSource);
}

}  // namespace espalier::gpu
