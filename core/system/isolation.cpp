#include "core/system/isolation.h"

#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/system/file_descriptor.h"

namespace espalier {
namespace {

struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

struct Child {
    size_t index;
    std::unique_ptr<std::FILE, CloseFile> output;
};

[[noreturn]] void serve(const IsolatedCheck& check, std::FILE* output, unsigned mostSeconds) {
    dup2(fileno(output), STDOUT_FILENO);
    dup2(fileno(output), STDERR_FILENO);
    alarm(mostSeconds);
    bool passed = false;
    try {
        passed = check.work();
    } catch (const std::exception& error) {
        fmt::print("FAILED   {}: {}\n", check.name, error.what());
    }
    std::fflush(stdout);
    _exit(passed ? 0 : 1);
}

IsolatedResult resultOf(const std::string& name, std::FILE* output, int status) {
    std::string text(lseek(fileno(output), 0, SEEK_END), '\0');
    text.resize(std::max<ssize_t>(0, pread(fileno(output), text.data(), text.size(), 0)));
    if (WIFSIGNALED(status))
        text += fmt::format(
            "FAILED   {}: {}\n", name,
            WTERMSIG(status) == SIGALRM ? "it ran past its time limit" : strsignal(WTERMSIG(status)));
    return {status == 0, text};
}

}  // namespace

void runIsolated(const std::vector<IsolatedCheck>& checks, size_t atOnce, unsigned mostSeconds,
                 const std::function<void(const IsolatedResult&)>& report) {
    std::map<pid_t, Child> running;
    std::map<size_t, IsolatedResult> results;
    for (size_t started = 0, reported = 0; reported < checks.size();) {
        for (; started < checks.size() && running.size() < atOnce; ++started) {
            Child child{started, {std::tmpfile(), {}}};
            std::fflush(nullptr);  // Or the child would print what is waiting too.
            const pid_t process = child.output ? fork() : -1;
            checkSystemCall(process >= 0);
            if (process == 0) serve(checks[started], child.output.get(), mostSeconds);
            running.emplace(process, std::move(child));
        }
        int status = 0;
        const auto ended = running.extract(wait(&status));
        if (ended.empty()) continue;
        const Child& child = ended.mapped();
        results.emplace(child.index, resultOf(checks[child.index].name, child.output.get(), status));
        while (results.contains(reported)) report(results.at(reported++));
    }
}

}  // namespace espalier
