#include "core/samples/series_history.h"

#include <algorithm>
#include <cmath>

namespace espalier {
namespace {

template <class T>
void readSlots(const std::vector<T>& values, int64_t width, const SeriesHistory::OneSeries& within,
               int64_t firstSlot, T missing, std::span<T> out) {
    const int64_t first = std::max<int64_t>(firstSlot, within.first),
                  end = std::min<int64_t>(firstSlot + std::ssize(out) / width, within.end);
    if ((end - first) * width < std::ssize(out)) std::ranges::fill(out, missing);
    if (first < end)
        std::copy_n(&values[first * width], (end - first) * width, &out[(first - firstSlot) * width]);
}

}  // namespace

const SeriesHistory::OneSeries& SeriesHistory::seriesAt(int32_t slot) const {
    return *std::ranges::upper_bound(series, slot, {}, &OneSeries::end);
}

void SeriesHistory::readNumbers(const OneSeries& within, int64_t firstSlot, std::span<float> out) const {
    readSlots<float>(numbers, width, within, firstSlot, NAN, out);
}

void SeriesHistory::readCodes(size_t column, const OneSeries& within, int64_t firstSlot,
                              std::span<int32_t> out) const {
    readSlots<int32_t>(codes[column], 1, within, firstSlot, kNoCategory, out);
}

double SeriesHistory::repeated(int32_t origin, int64_t step, int64_t season) const {
    const int32_t first = seriesAt(origin).first;
    for (int64_t slot = season > 0 ? origin - season + step % season : origin - 1; slot >= first;
         slot -= std::max<int64_t>(season, 1)) {
        if (!std::isnan(values[slot])) return values[slot];
    }
    return season > 0 ? repeated(origin, step, 0) : std::nan("");
}

}  // namespace espalier
