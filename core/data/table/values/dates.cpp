#include "core/data/table/values/dates.h"

#include <QDateTime>
#include <QRegularExpression>
#include <QTimeZone>
#include <cmath>

namespace espalier {
namespace {

constexpr double kSecondsInADay = 86'400;

int yearOf(QStringView digits) {
    const int year = digits.toInt();
    return digits.size() > 2 ? year : year + (year >= 69 ? 1900 : 2000);
}

/// 0 if it is none.
int monthOf(const QString& word) {
    static const QStringList kNames{"january", "february", "march",     "april",   "may",      "june",
                                    "july",    "august",   "september", "october", "november", "december"};
    if (word[0].isDigit()) return word.toInt();
    const auto month = std::ranges::find_if(
        kNames, [&](const QString& name) { return name.startsWith(word, Qt::CaseInsensitive); });
    return month == kNames.end() ? 0 : static_cast<int>(month - kNames.begin()) + 1;
}

std::optional<double> dayOf(int year, int month, int day) {
    const QDate date(year, month, day);
    return date.isValid() ? std::optional<double>(QDate(1970, 1, 1).daysTo(date)) : std::nullopt;
}

QRegularExpression whole(const char* pattern) {
    return QRegularExpression(QRegularExpression::anchoredPattern(pattern),
                              QRegularExpression::CaseInsensitiveOption);
}

DateReadings parseDay(const QString& text) {
    static const QRegularExpression kYearFirst = whole(R"((\d{4})([-/.])(\d\d?|[a-z]{3,9})\2(\d\d?))");
    static const QRegularExpression kYearLast = whole(R"((\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d))");
    static const QRegularExpression kDayAndName =
        whole(R"((\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?([a-z]{3,9})\.?,?[-/ ]?(\d{4}|\d\d))");
    static const QRegularExpression kNameAndDay =
        whole(R"(([a-z]{3,9})\.?[-/ ](?:(\d\d?)(?:st|nd|rd|th)?,?[-/ ](\d{4}|\d\d)|(\d{4})))");
    static const QRegularExpression kMonth =
        whole(R"((?|((?:1[5-9]|20)\d\d)(?:-|/|M)(\d\d)|(\d{4})[- ]([a-z]{3,9})))");
    static const QRegularExpression kMonthFirst =
        whole(R"((?|(\d\d?)[-/]((?:19|20)\d\d)|([a-z]{3,9})[-/ ]'?(\d\d)))");
    static const QRegularExpression kQuarter = whole(R"((\d{4})[- ]?Q([1-4])|Q([1-4])[-/ ](\d{4}))");
    static const QRegularExpression kWeek = whole(R"((\d{4})-?W([0-4]\d|5[0-3]))");
    std::optional<double> day;
    if (const auto iso = kYearFirst.match(text); iso.hasMatch()) {
        day = dayOf(yearOf(iso.captured(1)), monthOf(iso.captured(3)), iso.captured(4).toInt());
    } else if (const auto digits = kYearLast.match(text); digits.hasMatch()) {
        const int year = yearOf(digits.captured(4));
        const int first = digits.captured(1).toInt();
        const int second = digits.captured(3).toInt();
        day = dayOf(year, second, first);
        // Nobody writes the month first with points.
        if (digits.captured(2) != ".") return {day, dayOf(year, first, second)};
    } else if (const auto british = kDayAndName.match(text); british.hasMatch()) {
        day = dayOf(yearOf(british.captured(3)), monthOf(british.captured(2)), british.captured(1).toInt());
    } else if (const auto american = kNameAndDay.match(text); american.hasMatch()) {
        day = dayOf(yearOf(american.captured(3) + american.captured(4)), monthOf(american.captured(1)),
                    american.hasCaptured(2) ? american.captured(2).toInt() : 1);
    } else if (const auto month = kMonth.match(text); month.hasMatch()) {
        day = dayOf(month.captured(1).toInt(), monthOf(month.captured(2)), 1);
    } else if (const auto turned = kMonthFirst.match(text); turned.hasMatch()) {
        day = dayOf(yearOf(turned.captured(2)), monthOf(turned.captured(1)), 1);
    } else if (const auto quarter = kQuarter.match(text); quarter.hasMatch()) {
        day = dayOf(yearOf(quarter.captured(1) + quarter.captured(4)),
                    3 * QString(quarter.captured(2) + quarter.captured(3)).toInt() - 2, 1);
    } else if (const auto week = kWeek.match(text); week.hasMatch()) {
        // Its Monday. The first week is the one with the 4th of January.
        const QDate fourth(week.captured(1).toInt(), 1, 4);
        if (fourth.isValid())
            day = QDate(1970, 1, 1)
                      .daysTo(fourth.addDays(7 * week.captured(2).toInt() - 6 - fourth.dayOfWeek()));
    }
    return {day, day};
}

/// Removes any time from the end of `text`, and returns it in days. Null if it is no time of day.
std::optional<double> takeTime(QString& text) {
    static const QRegularExpression kTime(
        R"((?:^|T|,? +)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? *([ap]m)? *(?:Z|UTC|GMT)?(?:([-+])(\d\d):?(\d\d)?)?$)",
        QRegularExpression::CaseInsensitiveOption);
    const QRegularExpressionMatch time = text.contains(':') ? kTime.match(text) : QRegularExpressionMatch();
    if (!time.hasMatch()) return 0;
    int hour = time.captured(1).toInt();
    const int minute = time.captured(2).toInt();
    const double second = time.captured(3).replace(',', '.').toDouble();
    if (hour > (time.hasCaptured(4) ? 12 : 24) || minute > 59 || second >= 61) return std::nullopt;
    if (time.hasCaptured(4))
        hour = hour % 12 + (time.captured(4).startsWith('p', Qt::CaseInsensitive) ? 12 : 0);
    const int ahead =
        (time.captured(6).toInt() * 60 + time.captured(7).toInt()) * (time.captured(5) == "-" ? -1 : 1);
    text.truncate(time.capturedStart());
    return ((hour * 60 + minute - ahead) * 60 + second) / kSecondsInADay;
}

}  // namespace

DateReadings parseDate(std::string_view cell) {
    constexpr size_t kShortest = 4, kLongest = 60;
    if (cell.size() < kShortest || cell.size() > kLongest ||
        cell.find_first_of("0123456789") == std::string_view::npos)
        return {};
    static const QRegularExpression kWeekday(R"(^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )",
                                             QRegularExpression::CaseInsensitiveOption);
    QString text = QString::fromUtf8(QByteArrayView(cell)).simplified();
    if (!text.isEmpty() && text[0].isLetter()) text.remove(kWeekday);
    const std::optional<double> time = takeTime(text);
    if (!time) return {};
    if (text.isEmpty()) return *time >= 0 && *time < 1 ? DateReadings{time, time} : DateReadings();
    DateReadings readings = parseDay(text);
    for (std::optional<double>* reading : {&readings.dayFirst, &readings.monthFirst}) {
        if (*reading) **reading += *time;
    }
    return readings;
}

bool isMonthAndTwoDigits(std::string_view cell) {
    static const QRegularExpression kPattern = whole(R"([a-z]{3,9}[-/ ]\d\d)");
    return cell.size() < 13 && kPattern.match(QString::fromUtf8(QByteArrayView(cell))).hasMatch();
}

std::string dateText(double days) {
    const QDateTime moment =
        QDateTime::fromMSecsSinceEpoch(std::llround(days * kSecondsInADay * 1000), QTimeZone::utc());
    if (days >= 0 && days < 1) return moment.toString(u"HH:mm:ss").toStdString();
    const int milliseconds = moment.time().msecsSinceStartOfDay();
    return moment
        .toString(milliseconds == 0          ? u"yyyy-MM-dd"
                  : milliseconds % 1000 == 0 ? u"yyyy-MM-dd HH:mm:ss"
                                             : u"yyyy-MM-dd HH:mm:ss.zzz")
        .toStdString();
}

}  // namespace espalier
