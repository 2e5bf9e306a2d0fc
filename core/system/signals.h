// Signals that ask a long command to save and end.
#pragma once

namespace espalier {

/// A limit on the size of files is then an error like a full disk, and does not end the program.
void surviveFileSizeLimit();

void catchSignals();
/// 0 until one has come.
int receivedSignal();
/// The exit status of a command that a signal has stopped, on this rank or on another.
int statusOfStop();

}  // namespace espalier
