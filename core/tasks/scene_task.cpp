#include "core/tasks/scene_task.h"

namespace espalier {

void SceneTask::refuse() const { throw Error("this does not apply to a model for {}.", name()); }

}  // namespace espalier
