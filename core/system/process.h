// This process: its file, its launcher, its terminal, and the libraries that it loads as it runs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace espalier {

/// For a path that starts from the program's folder.
std::filesystem::path besideProgram(const std::filesystem::path& relative);
/// The process that started this one's process group.
int launcherOfGroup();
/// Empty if there is no such process.
std::vector<std::string> argumentsOf(int process);
bool errorsGoToTerminal();

/// It stays loaded for good, since objects and errors point into it.
class SharedLibrary {
public:
    /// A name without a folder is looked for where the system's loader looks.
    explicit SharedLibrary(const std::filesystem::path& name);
    /// The file of the library that holds this function; empty if there is none.
    static std::filesystem::path holding(void* function);

    bool isLoaded() const { return handle_ != nullptr; }
    /// Why it is not loaded.
    const std::string& failure() const { return failure_; }
    /// Null if it has no such function, or is not loaded.
    void* find(const char* function) const;

private:
    void* handle_;
    std::string failure_;
};

}  // namespace espalier
