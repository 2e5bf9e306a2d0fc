// Chooses a file's input and target arrays, and joins those of a split that the file brings.
#pragma once

#include "core/data/arrays/stored_array.h"
#include "core/data/source.h"

namespace espalier {

struct ChosenArrays {
    StoredArray inputs;
    std::optional<StoredArray> targets;
    /// By sample; empty unless there are arrays such as x_train and x_test.
    std::vector<Part> parts;
    std::string inputName, targetName;
    std::vector<std::string> allNames;
};

ChosenArrays chooseArrays(const Reading& reading);

}  // namespace espalier
