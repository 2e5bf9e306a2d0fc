// Studying, fitting and encoding scenes, whether they come from files or from arrays.
#pragma once

#include "core/data/scenes/scenes.h"
#include "core/data/source.h"

namespace espalier {

/// For the task and the classes of the known model, if there is one.
Scenes scenesFor(const Task& task, const Reading& reading);

/// Empty if there are annotations to learn from.
std::string whyUnlearnable(const Scenes& scenes);

/// `table` has the contents of the rows, and `keys` are equal for equal pictures.
Study studyScenes(const Scenes& scenes, const Table& table, const std::vector<uint64_t>& keys,
                  const Reading& reading);

Schema fitScenes(const Scenes& scenes, InputSchema input, const Rows& training);

/// The samples have their pictures already.
void encodeScenes(Scenes scenes, const Schema& schema, bool withTarget, const Table& table,
                  const Reading& reading, Samples& samples);

}  // namespace espalier
