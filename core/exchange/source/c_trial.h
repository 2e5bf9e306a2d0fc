// Compiles an export and runs its self-test, with the C compiler of this machine.
#pragma once

#include <string>

namespace espalier {

/// Says in a sentence what was done. Throws if a compiler that works refuses the export, or its test fails.
std::string tryC(const std::string& stem, const std::string& source, const std::string& header);

}  // namespace espalier
