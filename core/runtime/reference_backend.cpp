#include "core/runtime/reference_backend.h"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "core/base/random.h"
#include "core/graph/functions.h"

namespace espalier {
namespace {

/// Finds elements of an image or a weight by their channels-first position, however it is stored.
struct Grid {
    Shape shape;
    Strides strides;

    Grid(const Shape& stored, const Window& window, bool weight) {
        const Axes order = !window.channelsLast ? allAxes(4) : weight ? storageOrder(4) : Axes{0, 2, 3, 1};
        shape = permuted(stored, inverse(order));
        strides = permuted(denseStrides(stored), inverse(order));
    }

    int64_t at(int64_t a, int64_t b, int64_t c, int64_t d) const {
        return a * strides[0] + b * strides[1] + c * strides[2] + d * strides[3];
    }
};

/// Calls `visit(sample, channel, row, column)` for each element.
template <class Visit>
void forEachCell(const Grid& grid, Visit visit) {
    const Shape& s = grid.shape;
    for (int64_t cell = 0, count = elementCount(s); cell < count; ++cell) {
        visit(cell / (s[1] * s[2] * s[3]), cell / (s[2] * s[3]) % s[1], cell / s[3] % s[2], cell % s[3]);
    }
}

/// Calls `visit(window row, window column, image row, image column)` for each tap outside the padding.
template <class Visit>
void forEachTap(const Window& window, const Grid& image, int64_t row, int64_t column, Visit visit) {
    for (int64_t i = 0; i < window.size[0]; ++i) {
        for (int64_t j = 0; j < window.size[1]; ++j) {
            const int64_t y = row * window.stride[0] + i * window.dilation[0] - window.padBefore[0];
            const int64_t x = column * window.stride[1] + j * window.dilation[1] - window.padBefore[1];
            if (y >= 0 && y < image.shape[2] && x >= 0 && x < image.shape[3]) visit(i, j, y, x);
        }
    }
}

/// Sums are kept in double precision and rounded once.
template <class Real>
struct ReferenceKernel {
    const Kernel& kernel;
    const KernelMemory& memory;
    Precision precision;

    const Real* in(size_t index) const { return memory.input<Real>(index); }
    Real* out(size_t index = 0) const { return memory.output<Real>(index); }
    double product(double a, double b) const { return rounded(a, precision) * rounded(b, precision); }
    const Shape& outShape() const { return kernel.outputs[0].shape; }

    void operator()(const FusedKernel& fused) const {
        std::vector<Strides> inStrides;
        std::vector<Strides> outStrides;
        std::vector<std::vector<double>> results;
        inStrides.reserve(kernel.inputs.size());
        for (const Operand& input : kernel.inputs) inStrides.push_back(input.stridesOver(fused.shape));
        for (size_t index = 0; index < fused.results.size(); ++index) {
            const Shape& shape = kernel.outputs[index].shape;
            const bool max = fused.results[index].reduction == Reduction::Max;
            outStrides.push_back(broadcastStrides(shape, fused.shape));
            results.emplace_back(elementCount(shape), max ? -std::numeric_limits<double>::infinity() : 0);
        }
        std::vector<Real> values;
        for (int64_t element = 0, count = elementCount(fused.shape); element < count; ++element) {
            values.clear();
            for (size_t index = 0; index < inStrides.size(); ++index) {
                values.push_back(in(
                    index)[kernel.inputs[index].offset + offsetOf(element, fused.shape, inStrides[index])]);
            }
            values.insert(values.end(), fused.immediates.begin(), fused.immediates.end());
            for (const auto& [function, operands] : fused.code) {
                values.push_back(definitionOf(function).evaluate(values[operands[0]], values[operands[1]],
                                                                 values[operands[2]]));
            }
            for (size_t index = 0; index < results.size(); ++index) {
                const auto& [value, reduction] = fused.results[index];
                double& result = results[index][offsetOf(element, fused.shape, outStrides[index])];
                const Function fold = reduction == Reduction::Max ? Function::Max : Function::Add;
                result = definitionOf(reduction ? fold : Function::Copy).evaluate(values[value], result, 0);
            }
        }
        for (size_t index = 0; index < results.size(); ++index) std::ranges::copy(results[index], out(index));
    }

    void operator()(const StridedCopy& move) const {
        if (move.zeroFirst) std::fill_n(out(), elementCount(outShape()), 0);
        for (size_t index = 0; index < move.pieces.size(); ++index) {
            const StridedCopy::Piece& piece = move.pieces[index];
            for (int64_t element = 0, count = elementCount(piece.shape); element < count; ++element) {
                out()[piece.targetOffset + offsetOf(element, piece.shape, piece.targetStrides)] =
                    in(index)[piece.sourceOffset + offsetOf(element, piece.shape, piece.sourceStrides)];
            }
        }
    }

    void operator()(const op::Matmul& op) const {
        const int64_t rows = outShape().rbegin()[1];
        const int64_t columns = outShape().back();
        const int64_t depth = kernel.inputs[0].shape.rbegin()[op.transposeLeft ? 1 : 0];
        for (int64_t element = 0, count = elementCount(outShape()); element < count; ++element) {
            const int64_t matrix = element / (rows * columns);
            const Real* left = in(0) + matrix * rows * depth;
            const Real* right = in(1) + matrix * depth * columns;
            const int64_t i = element / columns % rows;
            const int64_t j = element % columns;
            double total = 0;
            for (int64_t k = 0; k < depth; ++k) {
                total += product(left[op.transposeLeft ? k * rows + i : i * depth + k],
                                 right[op.transposeRight ? j * depth + k : k * columns + j]);
            }
            out()[element] = static_cast<Real>(total);
        }
    }

    void operator()(const op::Conv& op) const {
        const auto computed = static_cast<size_t>(op.result);
        std::vector<Shape> shapes{kernel.inputs[0].shape, kernel.inputs[1].shape};
        shapes.insert(shapes.begin() + computed, outShape());
        const Grid image(shapes[0], op.window, false);
        const Grid weight(shapes[1], op.window, true);
        const Grid output(shapes[2], op.window, false);
        const size_t left = computed == 0 ? 1 : 0;
        const size_t right = computed == 2 ? 1 : 2;
        std::vector<double> totals(elementCount(outShape()));
        forEachCell(output, [&](int64_t n, int64_t filter, int64_t row, int64_t column) {
            const int64_t firstChannel = filter / (weight.shape[0] / op.window.groups) * weight.shape[1];
            forEachTap(op.window, image, row, column, [&](int64_t i, int64_t j, int64_t y, int64_t x) {
                for (int64_t c = 0; c < weight.shape[1]; ++c) {
                    const std::array at{image.at(n, firstChannel + c, y, x), weight.at(filter, c, i, j),
                                        output.at(n, filter, row, column)};
                    totals[at[computed]] += product(in(0)[at[left]], in(1)[at[right]]);
                }
            });
        });
        if (operandTypeOf(precision) != DType::Float32) {
            for (double& total : totals) total = rounded(total, precision);
        }
        std::ranges::copy(totals, out());
    }

    /// Calls `visit(offset in the pooled tensor, offset of its window's winner in the image)`.
    template <class Visit>
    void forEachWinner(const Window& window, const Shape& pooledShape, Visit visit) const {
        const Grid image(kernel.inputs[0].shape, window, false);
        const Grid pooled(pooledShape, window, false);
        forEachCell(pooled, [&](int64_t n, int64_t c, int64_t row, int64_t column) {
            int64_t best = -1;
            forEachTap(window, image, row, column, [&](int64_t, int64_t, int64_t y, int64_t x) {
                const int64_t at = image.at(n, c, y, x);
                if (best < 0 || in(0)[at] > in(0)[best] || std::isnan(in(0)[at])) best = at;
            });
            visit(pooled.at(n, c, row, column), best);
        });
    }

    void operator()(const op::MaxPool& op) const {
        forEachWinner(op.window, outShape(),
                      [&](int64_t pooled, int64_t best) { out()[pooled] = in(0)[best]; });
    }

    void operator()(const op::MaxPoolGradient& op) const {
        std::fill_n(out(), elementCount(outShape()), 0);
        forEachWinner(op.window, kernel.inputs[1].shape,
                      [&](int64_t pooled, int64_t best) { out()[best] += in(1)[pooled]; });
    }

    /// Calls `visit(offset in the rows, offset in the table, factor)` for each index and unit.
    template <class Visit>
    void forEachEntry(const Shape& table, size_t factors, Visit visit) const {
        const Shape& lists = kernel.inputs[0].shape;
        for (int64_t entry = 0, count = elementCount(lists); entry < count; ++entry) {
            const int32_t index = memory.input<int32_t>(0)[entry];
            for (int64_t unit = 0; index >= 0 && index < table[0] && unit < table[1]; ++unit) {
                visit(entry / lists[1] * table[1] + unit, index * table[1] + unit,
                      kernel.inputs.size() > factors ? in(factors)[entry] : 1.0);
            }
        }
    }

    void operator()(const op::SparseAffine& op) const {
        using enum op::SparseAffine::Activation;
        std::vector<double> totals(elementCount(outShape()));
        forEachEntry(kernel.inputs[1].shape, 3,
                     [&](int64_t row, int64_t cell, double factor) { totals[row] += factor * in(1)[cell]; });
        for (int64_t element = 0; element < std::ssize(totals); ++element) {
            double y = totals[element] + in(2)[element % outShape()[1]];
            if (op.activation != None && y < 0) y = 0;
            if ((op.activation == Crelu || op.activation == Screlu) && y > 1) y = 1;
            out()[element] = static_cast<Real>(op.activation == Screlu ? y * y : y);
        }
    }

    void operator()(const op::ScatterAdd&) const {
        std::vector<double> totals(elementCount(outShape()));
        forEachEntry(outShape(), 2,
                     [&](int64_t row, int64_t cell, double factor) { totals[cell] += factor * in(1)[row]; });
        std::ranges::copy(totals, out());
    }

    void operator()(const op::OneHot&) const {
        const int64_t width = outShape().back();
        for (int64_t element = 0, count = elementCount(outShape()); element < count; ++element) {
            out()[element] = memory.input<int32_t>(0)[element / width] == element % width ? 1 : 0;
        }
    }

    void operator()(const op::Cast&) const {
        std::copy_n(memory.input<int32_t>(0), elementCount(outShape()), out());
    }

    void operator()(const op::Random& op) const {
        const int64_t count = elementCount(outShape());
        const int64_t width = count / outShape()[0];
        for (int64_t element = 0; element < count; ++element) {
            const uint64_t key = sampleKey(memory.input<int32_t>(0), op.stream, element / width);
            out()[element] = uniformAt(key, static_cast<uint32_t>(element % width));
        }
    }

    void operator()(const op::Composite&) const {
        throw std::logic_error("the reference keeps no composites");
    }
    void operator()(const Pipeline&) const { throw std::logic_error("the reference plans no pipelines"); }
};

}  // namespace

template <class Real>
HostKernel ReferenceBackend<Real>::prepare(const Kernel& kernel, const Plan& plan) {
    return {[&kernel, &plan](const KernelMemory& memory) {
        std::visit(ReferenceKernel<Real>{kernel, memory, plan.precision}, kernel.op);
    }};
}

template class ReferenceBackend<float>;
template class ReferenceBackend<double>;

}  // namespace espalier
