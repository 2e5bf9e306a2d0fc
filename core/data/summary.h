// How the data was understood, for showing to the user.
#pragma once

#include "core/graph/error.h"
#include "core/project/problem.h"

namespace espalier {

struct ColumnSummary {
    enum class Kind { Number, Category, Text };
    enum class Role { Input, Target, Ignored };

    std::string name;
    Kind kind = Kind::Number;
    Role role = Role::Input;
    int64_t missing = 0;
    /// Its range or its categories, in a few words.
    std::string values;
    /// Why it is ignored, if the user did not ask for that.
    std::string reason;

    const char* kindName() const {
        return std::array{"number", "category", "text"}[static_cast<size_t>(kind)];
    }
    const char* roleName() const {
        return std::array{"input", "target", "ignored"}[static_cast<size_t>(role)];
    }
};

struct DataSummary {
    /// All that were read from the path, whether or not they can be used.
    int64_t samples = 0;
    int64_t leftOut = 0;
    std::string target;
    /// Empty unless the data is a table.
    std::vector<ColumnSummary> columns;
    std::vector<Problem> problems;
};

/// The data could be read but not used. The summary lets the user choose differently.
class UnusableData : public Error {
public:
    UnusableData(const std::string& message, DataSummary seen)
        : Error("{}", message), summary(std::move(seen)) {}

    DataSummary summary;
};

}  // namespace espalier
