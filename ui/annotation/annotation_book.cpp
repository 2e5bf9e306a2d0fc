#include "ui/annotation/annotation_book.h"

#include "core/base/text.h"
#include "core/data/table/values/cells.h"
#include "core/tasks/box_grid.h"

namespace espalier::ui {

AnnotationBook::AnnotationBook(std::shared_ptr<const Samples> samples, const Path& folder)
    : samples_(std::move(samples)), drawn_(folder), classes_(samples_->scenes->schema.classes) {
    for (const BoxRecord& record : hasMasks() ? std::vector<BoxRecord>() : drawn_.boxes())
        drawnBefore_.insert(record.picture);
    for (const int32_t row : samples_->scenes->annotated) {
        const std::string picture(samples_->ids.front()[row]);
        if (hasMasks() && drawn_.hasMask(picture)) drawnBefore_.insert(picture);
    }
    classes_.resize(samples_->scenes->ownClasses);
    indicesAmong(classes_, hasMasks() ? drawn_.maskClasses() : drawn_.boxClasses());
    if (classes_.empty()) classes_ = hasMasks() ? Names{"background", "object"} : Names{"object"};
}

int AnnotationBook::addClass(const std::string& name) {
    const auto known = std::ranges::find(classes_, categoryKey(name), categoryKey);
    return known != classes_.end() ? static_cast<int>(known - classes_.begin())
                                   : indicesAmong(classes_, {name}).front();
}

void AnnotationBook::renameClass(int label, const std::string& name) {
    if (label < samples_->scenes->ownClasses)
        throw Error("{} is a class of the data's own files, which are never changed. {}",
                    inQuotes(classes_[label]),
                    hasMasks() ? "Name such classes in a file classes.txt beside them." : "Rename it there.");
    const auto known = std::ranges::find(classes_, categoryKey(name), categoryKey);
    if (known != classes_.end() && known - classes_.begin() != label)
        throw Error("there is a class {} already.", inQuotes(*known));
    save();
    drawn_.renameClass(classes_[label], name);
    classes_[label] = name;
    hasNews_ = true;
}

Annotation AnnotationBook::ofData() {
    const Scenes& scenes = *samples_->scenes;
    const Size2d size = scenes.sizes[row_];
    if (!scenes.isAnnotated(row_) || drawnBefore_.contains(name()))
        return {.mask = hasMasks() ? ClassMask{size, std::vector(size[0] * size[1], ClassMask::kIgnored)}
                                   : ClassMask()};
    // The data's classes come first in the list.
    return hasMasks() ? Annotation{Annotation::Origin::Data, scenes.mask(row_)}
                      : Annotation{Annotation::Origin::Data, {}, scenes.boxes[row_]};
}

void AnnotationBook::turnTo(int32_t row) {
    save();
    row_ = row;
    present_ = {};
    Annotation found{Annotation::Origin::Drawn};
    if (hasMasks() && drawn_.hasMask(name())) {
        found.mask = renumbered(drawn_.mask(name()), indicesAmong(classes_, drawn_.maskClasses()))
                         .resized(samples_->scenes->sizes[row]);
    } else {
        const std::vector<BoxRecord> records = hasMasks() ? std::vector<BoxRecord>() : drawn_.boxes();
        const auto record = std::ranges::find(records, name(), &BoxRecord::picture);
        if (record == records.end()) found = ofData();
        for (const auto& [label, box] : record == records.end() ? std::vector<NamedBox>() : record->boxes)
            found.boxes.emplace_back(box).label = indicesAmong(classes_, {label}).front();
    }
    present_ = std::move(found);
}

AnnotationBook::Step AnnotationBook::packed() const {
    return {{present_.origin, {present_.mask.size}, present_.boxes},
            qCompress(present_.mask.classes.data(), std::ssize(present_.mask.classes), 1)};
}

Annotation& AnnotationBook::edit() {
    histories_[row_].past.push_back(packed());
    histories_[row_].future.clear();
    present_.origin = Annotation::Origin::Drawn;
    isUnsaved_ = true;
    return present_;
}

void AnnotationBook::deleteBox(int index) {
    Annotation& own = edit();
    own.boxes.erase(own.boxes.begin() + index);
    // Taking back a slip does not say that the picture is empty.
    if (own.boxes.empty() && ofData().origin == Annotation::Origin::None) own = {};
}

void AnnotationBook::reset() {
    Annotation own = ofData();
    if (present_.origin == Annotation::Origin::Drawn) edit() = std::move(own);
}

void AnnotationBook::step(std::vector<Step>& from, std::vector<Step>& to) {
    if (from.empty()) return;
    to.push_back(packed());
    present_ = from.back().first;
    if (hasMasks()) {
        const QByteArray bytes = qUncompress(from.back().second);
        present_.mask.classes.assign(bytes.begin(), bytes.end());
    }
    from.pop_back();
    isUnsaved_ = true;
}

void AnnotationBook::save() {
    if (!isUnsaved_) return;
    const bool isDrawn = present_.origin == Annotation::Origin::Drawn;
    BoxRecord record{name(), samples_->scenes->sizes[row_]};
    for (const BoundingBox& box : present_.boxes) record.boxes.push_back({classes_[box.label], box});
    if (hasMasks() && isDrawn) drawn_.saveMask(name(), present_.mask, classes_);
    if (hasMasks() && !isDrawn) drawn_.saveMask(name(), {}, classes_);
    if (!hasMasks()) drawn_.saveBoxes(name(), isDrawn ? std::optional(record) : std::nullopt, classes_);
    isUnsaved_ = false;
    hasNews_ = true;
}

Annotation AnnotationBook::proposalFrom(const ScenePrediction& prediction, const Names& itsClasses) const {
    Names known = classes_;
    const std::vector<uint8_t> labels = indicesAmong(known, itsClasses);
    if (known != classes_)
        throw Error("the classes have changed since the model was trained. Train again for a proposal.");
    Annotation proposal{.mask = renumbered(prediction.mask, labels)};
    for (BoundingBox box : prediction.boxes) {
        box.label = labels[box.label];
        const auto isLike = [&](const BoundingBox& own) {
            return intersectionOverUnion(own, box) > kLeastOverlap / 2;
        };
        if (std::ranges::none_of(present_.boxes, isLike)) proposal.boxes.push_back(box);
    }
    return proposal;
}

void AnnotationBook::accept(const Annotation& proposal) {
    Annotation& own = edit();
    std::ranges::copy(proposal.boxes, std::back_inserter(own.boxes));
    if (proposal.mask.size == own.mask.size)
        std::ranges::transform(own.mask.classes, proposal.mask.classes, own.mask.classes.begin(),
                               [](uint8_t painted, uint8_t proposed) {
                                   return painted == ClassMask::kIgnored ? proposed : painted;
                               });
}

}  // namespace espalier::ui
