// Brings JSON that an earlier release stored into today's form, so that readers know one form alone. Each
// leaves today's form as it is, and throws a Json::exception for what is damaged.
#pragma once

#include "core/base/json.h"

namespace espalier {

void migrateSchema(Json& schema);
void migrateProgress(Json& progress);

}  // namespace espalier
