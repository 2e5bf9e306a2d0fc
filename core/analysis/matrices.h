// A little linear algebra on arrays of [rows, columns].
#pragma once

#include <span>

#include "core/graph/program.h"

namespace espalier {

inline std::span<const float> rowOf(const Array& matrix, int64_t row) {
    return std::span(matrix.values).subspan(row * matrix.shape[1], matrix.shape[1]);
}
inline std::span<float> rowOf(Array& matrix, int64_t row) {
    return std::span(matrix.values).subspan(row * matrix.shape[1], matrix.shape[1]);
}
Array rowsOf(const Array& matrix, const Rows& rows);
/// A row of zeros stays one.
void normaliseRows(Array& matrix);

/// On one thread of the CPU, so that it gives the same bits with any number of cores.
Array matrixProduct(const Array& left, const Array& right, op::Matmul transposes = {});

struct Eigenpairs {
    /// The largest first, and a row of `vectors` for each.
    Numbers values;
    Array vectors;
};
Eigenpairs eigenpairsOf(const Array& symmetric);

Array columnMeansOf(const Array& matrix);
void subtractFromRows(Array& matrix, const Array& row);

/// Each row along at most `count` of the directions in which the rows vary most, those first.
Array principalComponents(const Array& centred, int64_t count);

}  // namespace espalier
