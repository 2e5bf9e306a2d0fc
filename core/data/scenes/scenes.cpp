#include "core/data/scenes/scenes.h"

#include "core/base/parallel.h"
#include "core/base/text.h"

namespace espalier {

void Faults::tell(std::vector<Problem>& notes) const {
    constexpr size_t kMostLetters = 400;
    for (const auto& [cause, files] : files_) {
        size_t shown = 0;
        for (size_t letters = 0; shown < files.size() && letters < kMostLetters;)
            letters += files[shown++].size() + 2;
        notes.push_back(
            {Problem::Severity::Warning,
             fmt::format("{}: {}{}.", cause, fmt::join(std::span(files).first(shown), ", "),
                         shown < files.size() ? fmt::format(" and {} more", files.size() - shown) : "")});
    }
}

void forEachRow(const Rows& rows, const OnProgress& onProgress, const std::function<void(int32_t)>& work) {
    constexpr int64_t kAtOnce = 64;
    for (int64_t first = 0; first < std::ssize(rows); first += kAtOnce) {
        if (onProgress) onProgress(static_cast<double>(first) / static_cast<double>(rows.size()));
        forEachInParallel(std::min(kAtOnce, std::ssize(rows) - first),
                          [&](int64_t index) { work(rows[first + index]); });
    }
}

}  // namespace espalier
