// Pictures with their masks and boxes laid over them.
#pragma once

#include <QColor>
#include <QIcon>
#include <QImage>

#include "core/data/scenes/scenes.h"
#include "core/model/scene_prediction.h"

namespace espalier::ui {

QColor colourOfMask(int label);
QColor colourOfBox(int label);

/// With no side over `longestSide`. Dim levels are brightened, and measurements stretched.
QImage scenePicture(const Scenes& scenes, int32_t row, int longestSide);
/// Translucent, with firm outlines. Ignored pixels are clear, and so is the first class unless it
/// `tintsFirst`.
QImage tintOf(const ClassMask& mask, bool tintsFirst, double strength = 1);

/// `size` is the picture's own, and `picture` may have any.
QImage withBoxes(QImage picture, Size2d size, const std::vector<BoundingBox>& boxes);
QImage withMask(QImage picture, const ClassMask& mask);
/// A restored picture takes its place.
QImage withPrediction(QImage picture, const ScenePrediction& prediction);
/// With its annotation, if it has one. The picture that it should become stands beside it.
QImage annotatedPicture(const Scenes& scenes, int32_t row, int longestSide);
/// With the errors coloured, as legendOfErrors() says.
QImage judgedPicture(const Scenes& scenes, int32_t row, const ScenePrediction& prediction, int longestSide);
QString legendOfErrors(const TargetSchema& target);

/// A square of that colour, which stays so when its item is selected.
QIcon swatchOf(const QColor& colour);

/// Which colour is which class, as in "Orange: cell. Light blue: nucleus." Empty if there are none, or too
/// many.
QString legendOfClasses(const TargetSchema& target);

}  // namespace espalier::ui
