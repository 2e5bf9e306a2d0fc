#include "core/exchange/source/c_kernels.h"

#include <cmath>
#include <span>

#include <fmt/ranges.h>

#include "core/base/error.h"
#include "core/base/setting.h"
#include "core/graph/functions.h"
#include "core/runtime/strided.h"

namespace espalier {
namespace {

constexpr const char* kFill = R"(static void fill(float *out, long count, float value) {
    for (long i = 0; i < count; ++i) out[i] = value;
}
)";

constexpr const char* kMultiply =
    R"(/* a[i * ai + k * ak] times b[k * bk + j * bj], for each of some pairs of matrices. */
static void multiply(float *out, const float *a, const float *b, long pairs, long rows, long columns,
                     long depth, long ai, long ak, long bk, long bj) {
    for (long pair = 0; pair < pairs; ++pair, a += rows * depth, b += depth * columns)
        for (long i = 0; i < rows; ++i)
            for (long j = 0; j < columns; ++j) {
                float sum = 0;
                for (long k = 0; k < depth; ++k) sum += a[i * ai + k * ak] * b[k * bk + j * bj];
                *out++ = sum;
            }
}
)";

constexpr const char* kWindow =
    R"(/* The image's and the result's channels, height and width; then pairs for height and width. */
typedef struct {
    long image[3], result[3], size[2], stride[2], dilation[2], padding[2], groups;
} window;

/* Where one cell of the window at a place of the result lies in a channel of the image; -1 outside it. */
static long tap(const window *w, long place, long i, long j) {
    const long y = place / w->result[2] * w->stride[0] + i * w->dilation[0] - w->padding[0];
    const long x = place % w->result[2] * w->stride[1] + j * w->dilation[1] - w->padding[1];
    return y < 0 || y >= w->image[1] || x < 0 || x >= w->image[2] ? -1 : y * w->image[2] + x;
}
)";

constexpr const char* kConvolve =
    R"(/* Adds to the result from the image or, backwards, to the image from the result. */
static void convolve(float *out, const float *in, const float *weights, const window *w, int backwards) {
    const long channels = w->image[0] / w->groups, area = w->image[1] * w->image[2];
    const long places = w->result[1] * w->result[2], cells = w->size[0] * w->size[1];
    for (long place = 0; place < places; ++place)
        for (long cell = 0; cell < cells; ++cell) {
            const long at = tap(w, place, cell / w->size[1], cell % w->size[1]);
            for (long f = 0; at >= 0 && f < w->result[0]; ++f) {
                const long first = f / (w->result[0] / w->groups) * channels * area + at;
                const float *weight = weights + f * channels * cells + cell;
                float sum = 0;
                for (long c = 0; c < channels; ++c) {
                    if (backwards) out[first + c * area] += in[f * places + place] * weight[c * cells];
                    else sum += in[first + c * area] * weight[c * cells];
                }
                if (!backwards) out[f * places + place] += sum;
            }
        }
}
)";

constexpr const char* kPool = R"(static void max_pool(float *out, const float *in, const window *w) {
    for (long c = 0; c < w->image[0]; ++c, in += w->image[1] * w->image[2])
        for (long place = 0; place < w->result[1] * w->result[2]; ++place) {
            float most = -INFINITY;
            for (long cell = 0; cell < w->size[0] * w->size[1]; ++cell) {
                const long at = tap(w, place, cell / w->size[1], cell % w->size[1]);
                if (at >= 0 && (in[at] > most || in[at] != in[at])) most = in[at];
            }
            *out++ = most;
        }
}
)";

constexpr const char* kLookUp =
    R"(/* The activation is 0 for none, 1 for relu, 2 to clamp to 0..1, and 3 to square that. */
static void look_up(float *out, const int32_t *indices, const float *table, const float *bias,
                    const float *factors, long lists, long length, long features, long units, int activation) {
    for (long list = 0; list < lists; ++list)
        for (long unit = 0; unit < units; ++unit) {
            float sum = bias[unit];
            for (long i = list * length; i < (list + 1) * length; ++i)
                if (indices[i] >= 0 && indices[i] < features)
                    sum += (factors ? factors[i] : 1) * table[indices[i] * units + unit];
            if (activation > 0 && sum < 0) sum = 0;
            if (activation > 1 && sum > 1) sum = 1;
            *out++ = activation == 3 ? sum * sum : sum;
        }
}
)";

constexpr const char* kRecur = R"(static float logistic(float x) { return 1 / (1 + expf(-x)); }

static float affine(const float *weights, const float *x, long count, float sum) {
    for (long i = 0; i < count; ++i) sum += weights[i] * x[i];
    return sum;
}

/* An LSTM has 4 gates and a GRU 3. The state holds 3 * units floats. With a stride of 0, only the last output stays. */
static void recur(float *out, const float *x, const float *input_weights, const float *hidden_weights, const float *input_bias,
                  const float *hidden_bias, float *state, long steps, long features, long units, int gates, long stride) {
    float *hidden = state, *cell = state + units, *next = state + 2 * units;
    for (long unit = 0; unit < units; ++unit) hidden[unit] = cell[unit] = 0;
    for (long step = 0; step < steps; ++step, x += features, out += stride) {
        for (long unit = 0; unit < units; ++unit) {
            float own[4] = {0}, carried[4] = {0};
            for (int gate = 0; gate < gates; ++gate) {
                const long row = gate * units + unit;
                own[gate] = affine(input_weights + row * features, x, features, input_bias[row]);
                carried[gate] = affine(hidden_weights + row * units, hidden, units, hidden_bias[row]);
            }
            const float first = logistic(own[0] + carried[0]), second = logistic(own[1] + carried[1]);
            if (gates == 4) {
                cell[unit] = second * cell[unit] + first * tanhf(own[2] + carried[2]);
                next[unit] = logistic(own[3] + carried[3]) * tanhf(cell[unit]);
            } else {
                const float fresh = tanhf(own[2] + first * carried[2]);
                next[unit] = fresh + second * (hidden[unit] - fresh);
            }
        }
        for (long unit = 0; unit < units; ++unit) out[unit] = hidden[unit] = next[unit];
    }
}
)";

[[noreturn]] void refuse() { throw Error("it cannot be written as C. Export to ONNX instead."); }

/// Around some lines, with the counters i0, i1 and so on.
std::string loopsOver(const Shape& shape, const std::vector<std::string>& lines) {
    std::string text, indent = "    ";
    for (size_t axis = 0; axis < shape.size(); ++axis, indent += "    ")
        text += fmt::format("{0}for (long i{1} = 0; i{1} < {2}; ++i{1}){3}\n", indent, axis, shape[axis],
                            axis + 1 == shape.size() ? " {" : "");
    for (const std::string& line : lines) text += indent + line + '\n';
    return text + indent.substr(4) + "}\n";
}

}  // namespace

std::string cNumber(double value) {
    const auto narrow = static_cast<float>(value);
    if (!std::isfinite(narrow)) return std::isnan(narrow) ? "NAN" : narrow > 0 ? "INFINITY" : "-INFINITY";
    const std::string digits = fmt::format("{}", narrow);
    return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

std::string CKernels::print(const Kernel& kernel) {
    return std::visit(
        [&](const auto& op) -> std::string {
            if constexpr (requires { write(op, kernel); }) return write(op, kernel);
            refuse();
        },
        kernel.op);
}

std::string CKernels::helpers() const {
    std::string text = usesWindows_ ? std::string(kWindow) + '\n' : "";
    for (const char* helper : {kFill, kMultiply, kConvolve, kPool, kLookUp, kRecur}) {
        if (helpers_.contains(helper)) text += std::string(helper) + '\n';
    }
    return text;
}

std::string CKernels::element(const Operand& operand, const Strides& strides, int64_t offset) const {
    std::vector<std::string> terms;
    for (size_t axis = 0; axis < strides.size(); ++axis) {
        if (strides[axis] != 0)
            terms.push_back(strides[axis] == 1 ? fmt::format("i{}", axis)
                                               : fmt::format("i{} * {}", axis, strides[axis]));
    }
    if (offset != 0 || terms.empty()) terms.push_back(std::to_string(offset));
    return fmt::format("{}[{}]", at(operand), fmt::join(terms, " + "));
}

std::string CKernels::fill(const Operand& operand, const std::string& value) {
    helpers_.insert(kFill);
    return fmt::format("    fill({}, {}, {});\n", at(operand), elementCount(operand.shape), value);
}

std::string CKernels::write(const FusedKernel& fused, const Kernel& kernel) {
    StridedViews views{fused.shape};
    for (const auto* operands : {&kernel.inputs, &kernel.outputs}) {
        for (const Operand& operand : *operands) views.views.push_back(operand.stridesOver(fused.shape));
    }
    views = mergeAxes(views, 1);
    std::vector<std::string> values, lines;
    const auto define = [&](const std::string& expression) {
        values.push_back(fmt::format("v{}", lines.size()));
        lines.push_back(fmt::format("const float {} = {};", values.back(), expression));
    };
    for (const Operand& input : kernel.inputs)
        define(element(input, views.views[values.size()], input.offset));
    for (const double value : fused.immediates)
        values.push_back(std::signbit(value) ? '(' + cNumber(value) + ')' : cNumber(value));
    for (const auto& [function, operands] : fused.code)
        define(fmt::format(fmt::runtime(definitionOf(function).source), values[operands[0]],
                           values[operands[1]], values[operands[2]]));
    std::string starts;
    for (size_t index = 0; index < fused.results.size(); ++index) {
        const auto& [value, reduction] = fused.results[index];
        const std::string target = element(kernel.outputs[index], views.views[kernel.inputs.size() + index]);
        if (reduction) starts += fill(kernel.outputs[index], reduction == Reduction::Max ? "-INFINITY" : "0");
        lines.push_back(reduction == Reduction::Max
                            ? fmt::format("if ({1} > {0} || {1} != {1}) {0} = {1};", target, values[value])
                            : fmt::format("{} {}= {};", target, reduction ? "+" : "", values[value]));
    }
    return starts + loopsOver(views.shape, lines);
}

std::string CKernels::write(const StridedCopy& move, const Kernel& kernel) {
    std::string text = move.zeroFirst ? fill(kernel.outputs[0], "0") : "";
    for (size_t index = 0; index < move.pieces.size(); ++index) {
        const StridedCopy::Piece& piece = move.pieces[index];
        const StridedViews views = mergeAxes({piece.shape, {piece.targetStrides, piece.sourceStrides}}, 1);
        text +=
            loopsOver(views.shape, {element(kernel.outputs[0], views.views[0], piece.targetOffset) + " = " +
                                    element(kernel.inputs[index], views.views[1], piece.sourceOffset) + ';'});
    }
    return text;
}

std::string CKernels::write(const op::Matmul& op, const Kernel& kernel) {
    helpers_.insert(kMultiply);
    const Shape& shape = kernel.outputs[0].shape;
    const int64_t rows = shape.rbegin()[1], columns = shape.back(),
                  depth = kernel.inputs[0].shape.rbegin()[op.transposeLeft ? 1 : 0];
    const Integers sizes{elementCount(shape) / rows / columns,
                         rows,
                         columns,
                         depth,
                         op.transposeLeft ? 1 : depth,
                         op.transposeLeft ? rows : 1,
                         op.transposeRight ? 1 : columns,
                         op.transposeRight ? depth : 1};
    return fmt::format("    multiply({}, {}, {}, {});\n", at(kernel.outputs[0]), at(kernel.inputs[0]),
                       at(kernel.inputs[1]), fmt::join(sizes, ", "));
}

std::string CKernels::windowOf(const Window& window, const Shape& image, const Shape& result) {
    usesWindows_ = true;
    const auto braced = [](const auto& values) { return fmt::format("{{{}}}", fmt::join(values, ", ")); };
    return fmt::format("\n        &(const window){{{}, {}, {}, {}, {}, {}, {}}}",
                       braced(std::span(image).subspan(1)), braced(std::span(result).subspan(1)),
                       braced(window.size), braced(window.stride), braced(window.dilation),
                       braced(window.padBefore), window.groups);
}

std::string CKernels::write(const op::Conv& op, const Kernel& kernel) {
    if (op.result == op::ConvSide::Weight) refuse();
    helpers_.insert(kConvolve);
    const bool backwards = op.result == op::ConvSide::Image;
    const Operand &in = kernel.inputs[backwards ? 1 : 0], &out = kernel.outputs[0];
    return fill(out, "0") +
           fmt::format(
               "    convolve({}, {}, {},{}, {:d});\n", at(out), at(in), at(kernel.inputs[backwards ? 0 : 1]),
               windowOf(op.window, (backwards ? out : in).shape, (backwards ? in : out).shape), backwards);
}

std::string CKernels::write(const op::MaxPool& op, const Kernel& kernel) {
    helpers_.insert(kPool);
    return fmt::format("    max_pool({}, {},{});\n", at(kernel.outputs[0]), at(kernel.inputs[0]),
                       windowOf(op.window, kernel.inputs[0].shape, kernel.outputs[0].shape));
}

std::string CKernels::write(const op::SparseAffine& op, const Kernel& kernel) {
    helpers_.insert(kLookUp);
    const std::vector<Operand>& in = kernel.inputs;
    return fmt::format("    look_up({}, {}, {}, {}, {}, {}, {}, {});\n", at(kernel.outputs[0]), at(in[0]),
                       at(in[1]), at(in[2]), in.size() > 3 ? at(in[3]) : "0", fmt::join(in[0].shape, ", "),
                       fmt::join(in[1].shape, ", "), static_cast<int>(op.activation));
}

std::string CKernels::write(const op::OneHot& /*op*/, const Kernel& kernel) {
    const int64_t width = kernel.outputs[0].shape.back();
    return loopsOver(
        {elementCount(kernel.inputs[0].shape), width},
        {element(kernel.outputs[0], {width, 1}) + " = " + element(kernel.inputs[0], {1, 0}) + " == i1;"});
}

std::string CKernels::write(const op::Cast& /*op*/, const Kernel& kernel) {
    return loopsOver({elementCount(kernel.inputs[0].shape)},
                     {element(kernel.outputs[0], {1}) + " = (float)" + element(kernel.inputs[0], {1}) + ';'});
}

std::string CKernels::write(const op::Composite& op, const Kernel& kernel) {
    helpers_.insert(kRecur);
    const Shape& sequence = kernel.inputs[0].shape;
    const int64_t units = kernel.outputs[0].shape.back();
    staticBytes_ += 3 * units * 4;
    std::string operands = at(kernel.outputs[0]);
    for (const Operand& input : kernel.inputs) operands += ", " + at(input);
    return fmt::format(
        "    {{\n        static float state[{}];\n        recur({}, state, {}, {}, {}, {}, {});\n    }}\n",
        3 * units, operands, sequence[1], sequence[2], units, op.kind == CompositeKind::Lstm ? 4 : 3,
        op.givesEveryStep ? units : 0);
}

}  // namespace espalier
