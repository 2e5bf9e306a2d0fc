// Pictures at their own size, with their masks, their boxes or the pictures that they should become.
#pragma once

#include "core/base/on_progress.h"
#include "core/data/images/resizing.h"
#include "core/samples/samples.h"

namespace espalier {

/// Any thread may call its functions.
struct Scenes {
    const Task* task = nullptr;
    SceneSchema schema;
    /// Of the network's input.
    Shape shape;
    /// By row. Zeros for a picture that cannot be read.
    std::vector<Size2d> sizes;
    /// Each whole picture, stretched to `shape`.
    Field overview;

    /// At any size, with a lane for each channel.
    using Read = std::function<RowSource(int32_t row, Size2d size)>;
    Read picture, wanted;
    std::function<ClassMask(int32_t row)> mask;
    std::vector<std::vector<BoundingBox>> boxes;
    /// Of the pictures that are wanted.
    int64_t wantedChannels = 0;
    /// How many of the classes come from the data's own files. Those that were only drawn follow.
    int64_t ownClasses = 0;

    /// Those that have a sound annotation, in ascending order.
    Rows annotated;
    /// A hash of the annotations.
    uint64_t stamp = 0;
    std::vector<Problem> notes;
    /// The labels that a merge has applied to.
    std::set<std::string> merged;

    bool isAnnotated(int32_t row) const { return std::ranges::binary_search(annotated, row); }
    Size2d tile() const { return {shape[1], shape[2]}; }
    Size2d workingSize(int32_t row) const { return schema.framing.workingSize(sizes[row], tile()); }
};

/// Gathers what is wrong with single files, so that each cause is told once and names them.
class Faults {
public:
    /// `cause` opens a sentence, as in "Left out, as the mask has another size".
    void add(const std::string& cause, std::string file) { files_[cause].push_back(std::move(file)); }
    void tell(std::vector<Problem>& notes) const;

private:
    std::map<std::string, Names> files_;
};

/// Calls `work` for each row on all cores, with progress in between.
void forEachRow(const Rows& rows, const OnProgress& onProgress, const std::function<void(int32_t row)>& work);

}  // namespace espalier
