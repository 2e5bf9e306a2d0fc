// Dates and times as people write them, as days since 1970.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace espalier {

/// What a cell means if its day comes before its month, and if after. Most spellings leave no doubt.
struct DateReadings {
    std::optional<double> dayFirst, monthFirst;
};

/// A time zone is applied if one is given. Months have their English names, and years 69 to 99 are 19xx. A
/// time alone is a share of a day.
DateReadings parseDate(std::string_view cell);
/// Like Jun-23.
bool isMonthAndTwoDigits(std::string_view cell);

/// ISO 8601, to the millisecond, with no time at midnight and no date on the first day.
std::string dateText(double days);

}  // namespace espalier
