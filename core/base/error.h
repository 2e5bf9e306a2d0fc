// The exception for whatever a user can put right. Its text is shown to them as it stands.
#pragma once

#include <stdexcept>
#include <utility>

#include <fmt/format.h>

namespace espalier {

class Error : public std::runtime_error {
public:
    template <class... Args>
    explicit Error(fmt::format_string<Args...> message, Args&&... args)
        : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

}  // namespace espalier
