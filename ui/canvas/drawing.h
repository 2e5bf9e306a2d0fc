// A diagram as boxes and wires: a plain value, which the canvas and the exports paint.
#pragma once

#include <QString>

#include "core/project/edits/wires.h"
#include "core/project/network/arrangement.h"
#include "core/project/network/blocks.h"
#include "core/project/network/lowering.h"
#include "ui/canvas/routes.h"

namespace espalier::ui {

/// It points into the project and its lowered network, and is made anew when those change.
struct DrawnLayer {
    const Layer* layer;
    const LayerDefinition* definition;
    QRectF box;
    /// Null while there is no data to find shapes with.
    const LoweredLayer* lowered = nullptr;
    /// Its first error or else warning, or that of a layer within it.
    const Problem* problem = nullptr;
    /// The index of the layer whose parameters it uses, or kNoLayer.
    int owner = kNoLayer;
    bool isOutput = false;
    /// Of the RAM, if the project has a budget.
    bool setsPeak = false;
    /// It has parameters, and training changes none of them.
    bool isFrozen = false;
    Flow flow = Flow::Down;
    /// While a run is probed: a figure in place of its shape, and from 0 to 1 how strongly that colours it.
    QString reading;
    double heat = 0;

    QPointF inputPort() const { return ui::inputPort(box, flow); }
    QPointF outputPort() const { return ui::outputPort(box, flow); }
    bool hasInput() const { return definition->mostInputs > 0; }
    bool hasOutput() const { return definition->family != Family::Loss; }
    bool isFaulty() const { return problem != nullptr && problem->severity == Problem::Severity::Error; }
    /// It comes after a faulty layer.
    bool isGreyed() const { return lowered != nullptr && !lowered->output && !isFaulty(); }
    QString shape() const;
    /// Its type and main settings.
    QString summary() const;
    /// Its problem's message, less the opening that names it.
    QString fault() const;
};

struct Drawing {
    Wiring wiring;
    /// In the order of the diagram.
    std::vector<DrawnLayer> nodes;
    std::vector<Route> routes;
    Flow flow = Flow::Down;

    Drawing() = default;
    Drawing(const Diagram& diagram, const Definitions& definitions, Flow direction = Flow::Down);

    /// Adds shapes and problems, for the diagram that `path` leads to.
    void annotate(const LoweredNetwork& network, const Names& path, int peakLayer = kNoLayer);
    /// As they are drawn, not as they are stored. With no width, the usual one.
    void moveTo(const Positions& positions, double width = 0);
    Positions positions() const;

    /// Each gives null if there is none.
    const DrawnLayer* find(const std::string& name) const;
    const DrawnLayer* nodeAt(QPointF point) const;
    const Route* routeNear(QPointF point, double reach) const;
    Wire wireOf(const Route& route) const {
        return {nodes[route.source].layer->name, nodes[route.reader].layer->name};
    }
    QRectF bounds() const;
};

}  // namespace espalier::ui
