#include "app/cli/signals.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace espalier::cli {
namespace {

// A signal handler can reach nothing but a global.
std::atomic<int> received = 0;

}  // namespace

void catchSignals() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        const auto before = std::signal(number, [](int signal) { received = signal; });
        if (number == SIGHUP && before == SIG_IGN) std::signal(number, SIG_IGN);  // Under nohup.
    }
    std::signal(SIGPIPE, SIG_IGN);
}

int receivedSignal() { return received; }

int statusOfStop() { return 128 + (received != 0 ? received.load() : SIGTERM); }

}  // namespace espalier::cli
