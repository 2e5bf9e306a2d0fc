#include "core/data/table/series/calendar.h"

#include <QDate>
#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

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

std::optional<Timetable> timetableOver(std::span<const double> moments, double unit, double days) {
    constexpr size_t kMostStretches = 50;
    Timetable found{unit, std::fmod(moments.back(), unit), std::llround(days / unit)};
    if (found.period < 2 || std::abs(days / unit - static_cast<double>(found.period)) > 1e-3) return {};
    std::set<int64_t> taken;
    for (const double moment : moments) taken.insert(std::llround((moment - found.phase) / unit));
    std::map<int64_t, int64_t> counts;
    int64_t most = 0;
    for (const int64_t slot : taken)
        most = std::max(most, ++counts[(slot % found.period + found.period) % found.period]);
    for (const auto& [slot, count] : counts) {
        if (4 * count <= most) continue;
        if (found.stretches.empty() || found.stretches.back() != slot)
            found.stretches.insert(found.stretches.end(), {slot, slot});
        ++found.stretches.back();
    }
    // What is missing by chance leaves many holes, and other ones in each period.
    const bool isKept = most >= 3 && found.openSlots() < found.period &&
                        found.stretches.size() <= 2 * kMostStretches &&
                        4 * std::ssize(taken) >= 3 * (most - 1) * found.openSlots();
    return isKept ? std::optional(found) : std::nullopt;
}

using DayRule = std::function<bool(QDate)>;

/// The days of the month that the series keeps to: one or two of them, or its first or last working day.
DayRule daysOfMonthIn(std::span<const double> moments, size_t inAMonth) {
    const std::span recent = moments.last(std::min<size_t>(moments.size(), 12));
    const auto markOf = [](QDate date) { return date.day() == date.daysInMonth() ? 0 : date.day(); };
    std::set<int> marks;
    for (const double moment : recent) marks.insert(markOf(dateOf(moment)));
    if (marks.size() == inAMonth && *marks.rbegin() < 28)
        return [=](QDate date) { return marks.contains(markOf(date)); };
    for (const int towards : {1, -1}) {
        const auto isOutermost = [towards](QDate date) {
            QDate next = date.addDays(towards);
            while (next.dayOfWeek() > 5) next = next.addDays(towards);
            return date.dayOfWeek() <= 5 && next.month() != date.month();
        };
        // A holiday may move a few.
        if (inAMonth == 1 && 4 * std::ranges::count_if(recent, isOutermost, dateOf) >= 3 * std::ssize(recent))
            return isOutermost;
    }
    return {};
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

std::optional<Timetable> findTimetable(std::span<const double> moments, double step) {
    if (moments.empty() || step < 1e-8 || step > 5) return {};
    const auto [first, last] = std::ranges::minmax(moments);
    return timetableOver(moments, std::min(step, 1.0), last - first > 15 ? 7 : 1);
}

Numbers momentsAfter(std::span<const double> moments, double step, const std::optional<Timetable>& timetable,
                     int64_t count) {
    const int months = monthsIn(step);
    const DayRule suits = months > 0               ? daysOfMonthIn(moments, 1)
                          : step > 13 && step < 18 ? daysOfMonthIn(moments, 2)
                                                   : DayRule();
    const QDate last = dateOf(moments.back());
    QDate date = last;
    Numbers next;
    for (int ahead = 1; ahead <= count; ++ahead) {
        if (timetable) {
            next.push_back(timetable->momentAt(timetable->indexAfter(moments.back()) + ahead - 1));
        } else if (suits) {
            date =
                months > 0 ? QDate(last.year(), last.month(), 1).addMonths(ahead * months) : date.addDays(1);
            while (date.isValid() && !suits(date)) date = date.addDays(1);
            next.push_back(moments.back() + static_cast<double>(last.daysTo(date)));
        } else {
            next.push_back(moments.back() +
                           (months > 0 ? static_cast<double>(last.daysTo(last.addMonths(ahead * months)))
                                       : ahead * step));
        }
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
