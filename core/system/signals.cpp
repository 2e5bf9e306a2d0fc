#include "core/system/signals.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace espalier {
namespace {

// A signal handler can reach nothing but a global.
std::atomic<int> received = 0;

}  // namespace

void surviveFileSizeLimit() { std::signal(SIGXFSZ, SIG_IGN); }

void catchSignals() {
    // mpirun passes SIGUSR1 on, and unlike after SIGTERM, it then waits for as long as saving takes.
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGUSR1}) {
        const auto before = std::signal(number, [](int signal) { received = signal; });
        if (number == SIGHUP && before == SIG_IGN) std::signal(number, SIG_IGN);  // Under nohup.
    }
    std::signal(SIGPIPE, SIG_IGN);
}

int receivedSignal() { return received; }

int statusOfStop() { return 128 + (received != 0 ? received.load() : SIGTERM); }

}  // namespace espalier
