// Partial dependence: how the prediction goes with one column, while each row keeps its other values.
#pragma once

#include "core/data/dataset.h"
#include "core/model/model.h"

namespace espalier {

struct ColumnCurve {
    /// For one of the prediction's values, by point: the mean over the rows, and the ends of the middle 80%
    /// of them.
    struct Line {
        std::string name;
        Numbers mean, low, high;
    };

    std::string column;
    /// By point. For a column of categories, `values` are their codes; dates are days since 1970.
    Numbers values;
    Names labels;
    bool isOfCategories = false, isOfDates = false;
    std::vector<Line> lines;
    int64_t rows = 0;
};

/// Whether the model predicts a target from one row.
bool hasCurves(const Schema& schema);

/// The points are the column's values among the rows if it has few, and else are evenly spaced from its 5th
/// to its 95th percentile.
ColumnCurve columnCurve(const Model& model, const Samples& samples, const Rows& rows,
                        const std::string& column, const Device& device);

/// The rows that curves are drawn over, unless others are given.
Rows rowsForCurves(const Dataset& dataset);

}  // namespace espalier
