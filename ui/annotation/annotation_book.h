// The annotations of some pictures while they are edited: the data's own, and those that are drawn, with
// undo.
#pragma once

#include <QByteArray>
#include <map>
#include <set>

#include "core/data/scenes/drawn_annotations.h"
#include "core/data/scenes/scenes.h"
#include "core/model/scene_prediction.h"

namespace espalier::ui {

struct Annotation {
    enum class Origin { None, Data, Drawn };

    Origin origin = Origin::None;
    /// It has the picture's size, unless boxes are drawn.
    ClassMask mask;
    std::vector<BoundingBox> boxes;

    bool operator==(const Annotation&) const = default;
};

/// Whatever reads or writes a file may throw.
class AnnotationBook {
public:
    /// The samples have scenes.
    AnnotationBook(std::shared_ptr<const Samples> samples, const Path& folder);

    const Samples& samples() const { return *samples_; }
    bool hasMasks() const { return samples_->scenes->task == &segmentationTask(); }
    const Names& classes() const { return classes_; }
    /// Returns its index. It may be there already.
    int addClass(const std::string& name);
    void renameClass(int label, const std::string& name);

    /// Saves the present picture first.
    void turnTo(int32_t row);
    const Annotation& present() const { return present_; }
    /// The changes through this, until the next call, are one step of undo.
    Annotation& edit();
    void deleteBox(int index);
    /// Back to the data's own annotation, or to none.
    void reset();
    void undo() { step(histories_[row_].past, histories_[row_].future); }
    void redo() { step(histories_[row_].future, histories_[row_].past); }
    void save();
    /// Whether anything was saved since the last call.
    bool takeNews() { return std::exchange(hasNews_, false); }

    /// A prediction in these classes, less the boxes that are there already. Throws if it has others.
    Annotation proposalFrom(const ScenePrediction& prediction, const Names& itsClasses) const;
    /// What is painted stays as it is.
    void accept(const Annotation& proposal);

private:
    /// With its mask compressed.
    using Step = std::pair<Annotation, QByteArray>;
    struct History {
        std::vector<Step> past, future;
    };

    std::string name() const { return std::string(samples_->ids.front()[row_]); }
    Annotation ofData();
    Step packed() const;
    void step(std::vector<Step>& from, std::vector<Step>& to);

    std::shared_ptr<const Samples> samples_;
    DrawnAnnotations drawn_;
    Names classes_;
    /// Those whose annotation in the scenes is a drawn one.
    std::set<std::string> drawnBefore_;
    std::map<int32_t, History> histories_;
    int32_t row_ = -1;
    Annotation present_;
    bool isUnsaved_ = false, hasNews_ = false;
};

}  // namespace espalier::ui
