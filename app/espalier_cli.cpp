// The command line. It needs no display.
#include <csignal>

#include "app/cli/commands.h"

int main(int argc, char** argv) {
    std::signal(SIGXFSZ, SIG_IGN);  // A limit on file size is then an error like a full disk.
    return espalier::cli::run(argc, argv);
}
