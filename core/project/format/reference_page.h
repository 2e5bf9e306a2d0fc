// The manual's reference page, docs/reference.md, written from the definitions that it describes.
#pragma once

#include <string>

namespace espalier {

std::string referencePage();

}  // namespace espalier
