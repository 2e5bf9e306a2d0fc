// What a sweep tries: the values of each trial, and the projects that follow from them.
#pragma once

#include "core/project/project.h"

namespace espalier {

/// A setting that can be varied, under the key that --set knows it by.
struct Variable {
    std::string key;
    Setting setting;
    Value value;
};

std::vector<Variable> variablesOf(const Project& project);
/// A first guess at what to try, around its present value.
Varied suggestedFor(const Variable& variable);

/// For each trial, a value for each varied key. They follow from the sweep alone, and no two are equal.
std::vector<std::vector<Value>> valuesToTry(const Project& project);

Project withValues(const Project& project, const Names& keys, const std::vector<Value>& values);

}  // namespace espalier
