#include "core/analysis/matrices.h"

#include <Eigen/Eigenvalues>

#include "core/base/random.h"
#include "core/graph/ops.h"
#include "core/model/device.h"

namespace espalier {
namespace {

Eigenpairs eigenpairsOfGram(const Array& matrix) {
    return eigenpairsOf(matrixProduct(matrix, matrix, {.transposeLeft = true}));
}

/// Columns with the same span. Those that add nothing to it become zeros.
Array orthonormalised(const Array& matrix) {
    auto [values, vectors] = eigenpairsOfGram(matrix);
    for (int64_t index = 0; index < std::ssize(values); ++index) {
        const double factor = values[index] > 1e-6 * values.front() ? 1 / std::sqrt(values[index]) : 0;
        for (float& value : rowOf(vectors, index)) value *= static_cast<float>(factor);
    }
    return matrixProduct(matrix, vectors, {.transposeRight = true});
}

}  // namespace

Array rowsOf(const Array& matrix, const Rows& rows) {
    Array some{{std::ssize(rows), matrix.shape[1]}};
    some.values.reserve(elementCount(some.shape));
    for (const int32_t row : rows) std::ranges::copy(rowOf(matrix, row), std::back_inserter(some.values));
    return some;
}

void normaliseRows(Array& matrix) {
    for (int64_t row = 0; row < matrix.shape[0]; ++row) {
        const std::span<float> values = rowOf(matrix, row);
        const auto length = static_cast<float>(
            std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 1e-12)));
        for (float& value : values) value /= length;
    }
}

Array matrixProduct(const Array& left, const Array& right, op::Matmul transposes) {
    Program program;
    program.outputs["product"] = matmul(input(*program.graph, "left", left.shape),
                                        input(*program.graph, "right", right.shape), transposes);
    const std::unique_ptr<Backend> backend = Device{DeviceType::Cpu, 1}.open();
    const std::unique_ptr<Executable> executable = backend->compile(program, 1);
    std::ranges::copy(left.values, executable->realInput("left").begin());
    std::ranges::copy(right.values, executable->realInput("right").begin());
    executable->run();
    return executable->output("product");
}

Eigenpairs eigenpairsOf(const Array& symmetric) {
    const int64_t size = symmetric.shape[0];
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
        Eigen::Map<const Eigen::MatrixXf>(symmetric.values.data(), size, size).cast<double>());
    Eigenpairs pairs{.vectors = {symmetric.shape}};
    for (int64_t index = size - 1; index >= 0; --index) {
        pairs.values.push_back(std::max(0.0, solver.eigenvalues()[index]));
        for (int64_t axis = 0; axis < size; ++axis)
            pairs.vectors.values.push_back(static_cast<float>(solver.eigenvectors()(axis, index)));
    }
    return pairs;
}

Array columnMeansOf(const Array& matrix) {
    Numbers sums(matrix.shape[1]);
    for (int64_t row = 0; row < matrix.shape[0]; ++row)
        std::ranges::transform(sums, rowOf(matrix, row), sums.begin(), std::plus());
    for (double& sum : sums) sum /= static_cast<double>(matrix.shape[0]);
    return {{matrix.shape[1]}, {sums.begin(), sums.end()}};
}

void subtractFromRows(Array& matrix, const Array& row) {
    for (int64_t index = 0; index < matrix.shape[0]; ++index)
        std::ranges::transform(rowOf(matrix, index), row.values, rowOf(matrix, index).begin(), std::minus());
}

Array principalComponents(const Array& centred, int64_t count) {
    Array reduced = centred;
    if (centred.shape[1] > count) {
        // Halko's randomised method, with two passes of power iteration.
        Array basis = initialValue(
            "basis", {.shape = {centred.shape[1], count}, .initializer = {Initializer::Kind::Normal, 1}}, 1);
        for (int pass = 0; pass < 2; ++pass)
            basis = orthonormalised(matrixProduct(centred, orthonormalised(matrixProduct(centred, basis)),
                                                  {.transposeLeft = true}));
        reduced = matrixProduct(centred, basis);
    }
    return matrixProduct(reduced, eigenpairsOfGram(reduced).vectors, {.transposeRight = true});
}

}  // namespace espalier
