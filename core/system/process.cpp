#include "core/system/process.h"

#include <fstream>

#include <dlfcn.h>
#include <unistd.h>

namespace espalier {

std::filesystem::path besideProgram(const std::filesystem::path& relative) {
    std::error_code ignored;
    return (std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / relative)
        .lexically_normal();
}

int launcherOfGroup() {
    std::ifstream status("/proc/" + std::to_string(getpgrp()) + "/status");
    int launcher = 0;
    for (std::string word; status >> word;) {
        if (word == "PPid:") status >> launcher;
    }
    return launcher;
}

std::vector<std::string> argumentsOf(int process) {
    std::ifstream line("/proc/" + std::to_string(process) + "/cmdline");
    std::vector<std::string> arguments;
    for (std::string argument; std::getline(line, argument, '\0');) arguments.push_back(argument);
    return arguments;
}

bool errorsGoToTerminal() { return isatty(STDERR_FILENO) != 0; }

SharedLibrary::SharedLibrary(const std::filesystem::path& name)
    : handle_(dlopen(name.c_str(), RTLD_NOW)), failure_(isLoaded() ? "" : dlerror()) {}

std::filesystem::path SharedLibrary::holding(void* function) {
    Dl_info library{};
    return dladdr(function, &library) != 0 ? library.dli_fname : "";
}

void* SharedLibrary::find(const char* function) const {
    return isLoaded() ? dlsym(handle_, function) : nullptr;
}

}  // namespace espalier
