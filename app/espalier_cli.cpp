// The command line. It needs no display.
#include "app/cli/commands.h"

int main(int argc, char** argv) { return espalier::cli::run(argc, argv); }
