// What commands print. Results go to standard output, and all else to standard error.
#pragma once

#include "app/cli/commands.h"
#include "core/base/text.h"
#include "core/data/dataset.h"

namespace espalier::cli {

/// While it is set, nothing is printed: one rank speaks for all.
void setQuiet(bool quiet);

/// Prints `json` if it was asked for, and `text` otherwise. Throws if the output cannot be written.
void printResult(const PrintOptions& arguments, const Json& json, const std::string& text);
/// Never throws: a run goes on when its terminal has gone.
void printAside(const std::string& text);
void printProblems(const std::vector<Problem>& problems);

/// Rows of cells as aligned columns.
std::string aligned(const TextRows& rows);
std::string problemLine(const Problem& problem);

/// The target, the task and the sizes of the parts.
std::string taskText(const Dataset& dataset);

/// To follow a score: what makes it look better than the model is.
std::string cautionsText(const Progress& progress);

Json scoreJson(const Score& score, const Schema& schema);
/// "loss 0.1234, accuracy 97.50%"
std::string scoreText(const Score& score, const Schema& schema);

}  // namespace espalier::cli
