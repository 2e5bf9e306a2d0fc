// Several strided views of one shape, with neighbouring axes merged wherever all views allow it.
#pragma once

#include "core/graph/shape.h"

namespace espalier {

struct StridedViews {
    Shape shape;
    std::vector<Strides> views;
};

/// The result has no axes of length 1, except to make up `leastRank`.
inline StridedViews mergeAxes(const StridedViews& given, size_t leastRank) {
    StridedViews merged{{}, std::vector<Strides>(given.views.size())};
    for (size_t axis = 0; axis < given.shape.size(); ++axis) {
        const int64_t length = given.shape[axis];
        if (length == 1) continue;
        bool continues = !merged.shape.empty();
        for (size_t view = 0; continues && view < given.views.size(); ++view) {
            continues = merged.views[view].back() == given.views[view][axis] * length;
        }
        if (!continues) merged.shape.push_back(1);
        merged.shape.back() *= length;
        for (size_t view = 0; view < given.views.size(); ++view) {
            merged.views[view].resize(merged.shape.size());
            merged.views[view].back() = given.views[view][axis];
        }
    }
    merged.shape = padRank(merged.shape, leastRank);
    for (Strides& view : merged.views) view.insert(view.begin(), merged.shape.size() - view.size(), 0);
    return merged;
}

}  // namespace espalier
