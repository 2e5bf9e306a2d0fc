#include "core/steps/batched_program.h"

namespace espalier {

Executable& BatchedProgram::compiledFor(size_t rows) {
    std::unique_ptr<Executable>& executable = executables_[rows];
    if (!executable) executable = backend_.compile(program_, static_cast<int64_t>(rows));
    return *executable;
}

Executable& BatchedProgram::filled(const Samples& samples, std::span<const int32_t> rows) {
    Executable& executable = compiledFor(rows.size());
    gather(samples, rows, backend_, executable);
    return executable;
}

void BatchedProgram::runAll(const Samples& samples, const Rows& rows, int64_t batch,
                            const std::function<void(Executable&, size_t)>& after) {
    for (size_t done = 0; done < rows.size();) {
        const size_t count = std::min<size_t>(batch, rows.size() - done);
        Executable& executable = filled(samples, std::span(rows).subspan(done, count));
        executable.run();
        after(executable, done += count);
    }
}

}  // namespace espalier
