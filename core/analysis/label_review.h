// A second opinion on each picture's label, from its features and the labels of all the others.
#pragma once

#include "core/graph/program.h"

namespace espalier {

struct LabelOpinion {
    /// The likeliest class. It is -1 while fewer than two classes have a picture.
    int32_t suggestion = -1;
    double chanceOfSuggestion = 0;
    /// NaN for a picture with no label.
    double chanceOfLabel = std::numeric_limits<double>::quiet_NaN();
};

/// By ridge regression, with each picture left out of its own fit. `labels` has a class for each row of
/// `features`, or -1.
std::vector<LabelOpinion> opinionsOn(const Array& features, const Rows& labels);

/// The labelled pictures, those whose labels are least likely first.
Rows likelyWrongFirst(const std::vector<LabelOpinion>& opinions);
/// The pictures with no label, those with the least sure suggestion first.
Rows leastSureFirst(const std::vector<LabelOpinion>& opinions);

}  // namespace espalier
