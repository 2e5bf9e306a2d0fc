#include "ui/results/rebuilt_pictures.h"

#include "core/analysis/outcomes.h"
#include "core/data/images/sample_picture.h"
#include "core/project/network/lowering.h"
#include "ui/plots/picture_wall.h"

namespace espalier::ui {

bool rebuildsPictures(const Model& model) {
    return model.schema.hasPictures() && !model.schema.target.isRead() && canBeJudged(model) &&
           elementCount(withoutBatch(
               lowerNetwork(model.project, model.schema, Mode::Inference).head().output.shape())) ==
               elementCount(model.schema.inputs.front().shape);
}

std::vector<QImage> rebuiltPictures(const Model& model, const Samples& samples, const Rows& rows,
                                    const Device& device) {
    const Shape& shape = model.schema.inputs.front().shape;
    const Reconstructions found = reconstruct(model, samples, rows, device);
    const auto [least, most] = std::ranges::minmax(found.wanted);
    std::vector<QImage> pictures;
    for (size_t first = 0, size = elementCount(shape); first < found.made.size(); first += size) {
        pictures.push_back(
            sideBySide(imageOf(std::span(found.wanted).subspan(first, size), shape, least, most),
                       imageOf(std::span(found.made).subspan(first, size), shape, least, most)));
    }
    return pictures;
}

}  // namespace espalier::ui
