// A program on a backend, compiled for each batch size when that is first needed.
#pragma once

#include <functional>

#include "core/base/on_progress.h"
#include "core/samples/samples.h"

namespace espalier {

class BatchedProgram {
public:
    BatchedProgram(Backend& backend, Program program) : backend_(backend), program_(std::move(program)) {}

    const Program& program() const { return program_; }

    Executable& compiledFor(size_t rows);
    /// The executable for this many rows, with their fields gathered into it.
    Executable& filled(const Samples& samples, std::span<const int32_t> rows);

    /// Runs all rows in order, and calls `after` with each batch's executable and the rows done so far.
    void runAll(const Samples& samples, const Rows& rows, int64_t batch,
                const std::function<void(Executable&, size_t)>& after);

private:
    Backend& backend_;
    Program program_;
    std::map<size_t, std::unique_ptr<Executable>> executables_;
};

}  // namespace espalier
