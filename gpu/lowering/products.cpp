// Matrix products. Our matrices are row-major and those of BLAS column-major, so C = A B is asked for as
// C' = B' A'.
#include "gpu/lowering/methods.h"

namespace espalier::gpu {

void addProduct(const BatchedGemm& product, Lowering& to) {
    const auto forBlas = [](const Matrices& matrices) {
        return Gemm::Matrix{matrices.values.data, asInt(matrices.rowLength), matrices.stride,
                            matrices.transposed};
    };
    const Gemm gemm{.a = forBlas(product.right),
                    .b = forBlas(product.left),
                    .c = forBlas(product.result),
                    .m = asInt(product.columns),
                    .n = asInt(product.rows),
                    .k = asInt(product.depth),
                    .batch = asInt(product.batch),
                    .beta = product.adds ? 1.F : 0.F,
                    .precision = to.precision(),
                    .resultType = product.result.values.type};
    to.commands.push_back({gemm,
                           {product.left.values.region(), product.right.values.region()},
                           {product.result.values.region()}});
}

void lower(const op::Matmul& op, Lowering& to) {
    const int64_t rows = to.outputShape().rbegin()[1];
    const int64_t columns = to.outputShape().back();
    const int64_t depth = to.inputShape(0).rbegin()[op.transposeLeft ? 1 : 0];
    addProduct({.left = {to.inputValues(0), to.inputShape(0).back(), rows * depth, op.transposeLeft},
                .right = {to.inputValues(1), to.inputShape(1).back(), depth * columns, op.transposeRight},
                .result = {to.outputValues(), columns, rows * columns},
                .rows = rows,
                .columns = columns,
                .depth = depth,
                .batch = to.outputValues().count / (rows * columns)},
               to);
}

}  // namespace espalier::gpu
