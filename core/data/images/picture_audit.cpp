#include "core/data/images/picture_audit.h"

#include <algorithm>
#include <cmath>

#include "core/base/text.h"

namespace espalier {
namespace {

using Entry = PictureStore::Entry;

/// Floats that stand for levels overshoot 1 a little.
constexpr float kHighestLevel = 2;

bool isBeyondLevels(const Entry& entry) { return entry.peak > kHighestLevel; }

/// Empty if there are none.
std::string stacksText(const PictureStore& store, const Column& files, Rows rows) {
    std::erase_if(rows, [&](int32_t row) { return store.entry(row).pages < 2; });
    if (rows.empty()) return {};
    return joined(std::ssize(rows), [&](int64_t index) {
        return fmt::format("\"{}\" has {} pages", files.text(rows[index]), store.entry(rows[index]).pages);
    });
}

}  // namespace

void auditPictures(const PictureStore& store, const Column& files, const Rows& rows, DataSummary& summary) {
    if (const std::string stacks = stacksText(store, files, rows); !stacks.empty()) {
        summary.report(
            Problem::Severity::Error,
            "{}, and a stack of pages is not supported as one sample. Save each page as a file, or the pages "
            "as the bands of one: tifffile.imwrite(FILE, pages, photometric=\"minisblack\", "
            "planarconfig=\"separate\").",
            stacks);
    }
    const auto large =
        std::ranges::find_if(rows, [&](int32_t row) { return isBeyondLevels(store.entry(row)); });
    const auto levels =
        std::ranges::find_if(rows, [&](int32_t row) { return store.entry(row).asStored == 0; });
    if (large == rows.end() || levels == rows.end()) return;
    summary.report(Problem::Severity::Error,
                   "\"{}\" holds values up to {:g}, which are used as stored, while \"{}\" has levels that "
                   "are scaled to 0..1. "
                   "Save all pictures in one type.",
                   files.text(*large), store.entry(*large).peak, files.text(*levels));
}

void auditPicturesFor(const ImageInput& input, const PictureStore& store, const Column& files,
                      Samples& samples) {
    const Rows rows = allRows(samples.count);
    if (const std::string stacks = stacksText(store, files, rows); !stacks.empty())
        samples.notes.push_back(
            {Problem::Severity::Warning, fmt::format("Only the first page was read: {}.", stacks)});
    if (input.mean == 0 && input.deviation == 1) return;  // An unscaled model does not tell what it has seen.
    const double usual = std::abs(input.mean) + input.deviation;
    for (const int32_t row : rows) {
        const Entry& entry = store.entry(row);
        if (usual > kHighestLevel && entry.asStored == 0) {
            samples.unusable.try_emplace(row,
                                         "it has levels that are scaled to 0..1, but the model was trained "
                                         "on larger values; save it in the type of the training pictures");
        } else if (usual <= kHighestLevel && isBeyondLevels(entry) && entry.peak > 100 * usual) {
            samples.unusable.try_emplace(
                row, fmt::format("it holds values up to {:g}, but the model was trained on values of about "
                                 "{:.2g}; save it in the type of the training pictures",
                                 entry.peak, usual));
        }
    }
}

}  // namespace espalier
