#include "core/data/table/series/calendar.h"

#include <QDate>
#include <algorithm>
#include <cmath>

#include "core/base/text.h"

namespace espalier {
namespace {

QDate dateOf(double moment) {
    return QDate(1970, 1, 1).addDays(static_cast<qint64>(std::floor(moment + 1e-9)));
}

/// 0 unless it is a whole number of them.
int monthsIn(double days) {
    constexpr double kMonth = 365.2425 / 12;
    const double months = std::round(days / kMonth);
    // Four weeks are no month.
    return months >= 1 && months < 1e4 && std::abs(days - months * kMonth) < 1.6 ? static_cast<int>(months)
                                                                                 : 0;
}

}  // namespace

std::string stepText(double days) {
    if (const int months = monthsIn(days); months > 0)
        return months % 12 == 0 ? counted(months / 12, "year") : counted(months, "month");
    constexpr std::array<std::pair<double, const char*>, 5> kUnits{
        {{7, "week"}, {1, "day"}, {1.0 / 24, "hour"}, {1.0 / 1440, "minute"}, {1.0 / 86'400, "second"}}};
    for (const auto& [unit, name] : kUnits) {
        if (const double count = days / unit; count > 0.99 && std::abs(count - std::round(count)) < 0.01)
            return counted(std::llround(count), name);
    }
    return figureText(days * 86'400, 3) + " seconds";
}

int64_t usualHorizonOf(double step, int64_t rows) {
    const int months = monthsIn(step);
    const int64_t usual = months > 0   ? std::max(3, 12 / months)
                          : step > 6   ? 8
                          : step > 0.9 ? 14
                          : step > 0   ? 24
                                       : 10;
    return std::clamp<int64_t>(rows / 10, 1, usual);
}

Numbers momentsAfter(std::span<const double> moments, double step, int64_t count) {
    const auto isWeekend = [](double moment) { return dateOf(moment).dayOfWeek() > 5; };
    const std::span recent = moments.last(std::min<size_t>(moments.size(), 400));
    const bool skipsWeekends =
        step < 1.5 && moments.back() - recent.front() > 13 && std::ranges::none_of(recent, isWeekend);
    const bool endsMonths = std::ranges::all_of(recent.last(std::min<size_t>(recent.size(), 3)),
                                                [](double moment) { return dateOf(moment + 1).day() == 1; });
    const QDate last = dateOf(moments.back());
    Numbers next;
    for (int ahead = 1; std::ssize(next) < count; ++ahead) {
        double moment = moments.back() + ahead * step;
        if (const int months = monthsIn(step); months > 0) {
            const QDate date = endsMonths ? last.addDays(1).addMonths(ahead * months).addDays(-1)
                                          : last.addMonths(ahead * months);
            moment = moments.back() + static_cast<double>(last.daysTo(date));
        }
        if (!skipsWeekends || !isWeekend(moment)) next.push_back(moment);
    }
    return next;
}

bool mayBeClockChange(double moment) {
    const QDate date = dateOf(moment);
    const double hour = 24 * (moment - std::floor(moment));
    return date.dayOfWeek() == 7 && hour > 0.99 && hour < 3.99 &&
           std::ranges::count(std::array{3, 4, 9, 10, 11}, date.month()) > 0;
}

}  // namespace espalier
