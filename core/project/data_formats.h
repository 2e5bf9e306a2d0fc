// What a project's `data` may hold for each kind of data. How a kind is read is defined in core/data, which
// the engine does without.
#pragma once

#include "core/base/setting.h"

namespace espalier {

struct DataFormat {
    std::string type;
    std::vector<Setting> settings;
    /// Its samples or their labels lie in a table, so that they can be named, excluded and merged.
    bool hasTable = false;
    /// Its inputs may be columns, each with settings of its own.
    bool hasColumns = false;
    /// Its file is text that people write, with an encoding, named columns and words for missing cells.
    bool isSpreadsheet = false;
    /// Its inputs may be pictures, which have a source to name and can be augmented.
    bool hasPictures = false;
    /// Its samples are made up, so equal ones are no copies.
    bool isGenerated = false;
    /// The project declares its fields and has no data of its own, as in a benchmark or an imported model.
    bool isDeclared = false;
    bool hasRecordings = false;
    /// Its recordings are sound files.
    bool hasSounds = false;
};

/// Throws for an unknown kind of data.
const DataFormat& dataFormat(std::string_view kind);
inline const std::vector<Setting>& dataSettings(std::string_view kind) { return dataFormat(kind).settings; }

}  // namespace espalier
