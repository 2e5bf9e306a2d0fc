// How the window writes numbers, the names of settings, and the engine's messages.
#pragma once

#include <QString>

#include "core/base/setting.h"

namespace espalier::ui {

inline QString text(std::string_view utf8) {
    return QString::fromUtf8(utf8.data(), static_cast<qsizetype>(utf8.size()));
}

/// "48,429" or "0.7123"
QString numberText(double value, int digits = 4);
QString countText(int64_t count);
/// "2 min 5 s"
QString durationText(double seconds);

/// "weight_decay" becomes "Weight decay".
QString caption(std::string_view key);
/// "network.dense1.units" becomes "dense1 ▸ Units".
QString keyCaption(std::string_view key);
/// As it is typed: a size is "56 × 72".
QString valueText(const Setting& setting, const Value& value);

/// A message of the engine's, with the window's controls in place of keys, and without the command line's
/// flags.
QString sentence(const QString& message);

}  // namespace espalier::ui
