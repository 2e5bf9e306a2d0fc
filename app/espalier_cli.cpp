// The command line. It needs no display.

#include "app/cli/commands.h"
#include "core/system/signals.h"

int main(int argc, char** argv) {
    espalier::surviveFileSizeLimit();
    return espalier::cli::run(argc, argv);
}
