// Signals that ask a long command to save and end.
#pragma once

namespace espalier::cli {

void catchSignals();
/// 0 until one has come.
int receivedSignal();

}  // namespace espalier::cli
