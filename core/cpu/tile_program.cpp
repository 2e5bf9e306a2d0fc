#include "core/cpu/tile_program.h"

#include <utility>

#include "core/graph/functions.h"

namespace espalier::cpu {
namespace {

bool shareMemory(const Plan& plan, BufferId first, BufferId second) {
    const Buffer& a = plan.buffers[first];
    const Buffer& b = plan.buffers[second];
    const bool temporary = a.kind == Buffer::Kind::Temporary && b.kind == Buffer::Kind::Temporary;
    return first == second || (temporary && a.offset == b.offset);
}

/// For each value, the last instruction that reads it.
std::vector<int> lastReads(const Loop& loop, int values) {
    std::vector<int> last(values, TileProgram::kNone);
    for (int step = 0; step < std::ssize(loop.code); ++step) {
        for (const int operand : loop.code[step].operands) last[operand] = step;
    }
    return last;
}

void assignScratch(TileProgram& program, const Loop& loop) {
    std::vector<size_t> last(program.values);
    for (size_t step = 0; step < program.steps.size(); ++step) {
        for (const int operand : program.steps[step].operands) last[operand] = step;
    }
    for (const Loop::Result& result : loop.results) {
        if (result.reduction) last[result.value] = program.steps.size();
    }
    std::vector<int> tileOf(program.values, TileProgram::kNone);
    std::vector<int> free;
    for (size_t place = 0; place < program.steps.size(); ++place) {
        TileProgram::Step& step = program.steps[place];
        for (const int operand : step.operands) {
            if (last[operand] == place && tileOf[operand] != TileProgram::kNone) {
                free.push_back(std::exchange(tileOf[operand], TileProgram::kNone));
            }
        }
        if (step.output != TileProgram::kNone) continue;
        if (free.empty()) free.push_back(program.scratchTiles++);
        step.scratch = tileOf[step.value] = free.back();
        free.pop_back();
    }
}

}  // namespace

TileProgram makeTileProgram(const Loop& loop, const Request& request) {
    const Kernel& kernel = request.kernel;
    const auto inputs = static_cast<int>(kernel.inputs.size());
    const int leaves = inputs + static_cast<int>(loop.immediates.size());
    TileProgram program{.values = leaves, .cost = inputs + static_cast<int>(loop.results.size())};
    for (const auto& [function, operands] : loop.code) {
        program.steps.push_back({mapRoutine(function), operands, program.values++});
        program.cost += definitionOf(function).cost;
    }
    const std::vector<int> lastRead = lastReads(loop, program.values);

    // A result goes straight to its output unless that would overwrite an input that is still needed.
    std::vector<TileProgram::Step> copies;
    for (int output = 0; output < std::ssize(loop.results); ++output) {
        const auto& [value, reduction] = loop.results[output];
        if (reduction) continue;
        const int step = value - leaves;
        bool direct = program.steps[step].output == TileProgram::kNone;
        for (int input = 0; direct && input < inputs; ++input) {
            direct = lastRead[input] <= step ||
                     !shareMemory(request.plan, kernel.inputs[input].buffer, kernel.outputs[output].buffer);
        }
        if (direct) {
            program.steps[step].output = output;
        } else {
            copies.push_back({mapRoutine(Function::Copy), {value, value, value}, program.values++, output});
        }
    }
    program.steps.insert(program.steps.end(), copies.begin(), copies.end());
    assignScratch(program, loop);
    return program;
}

}  // namespace espalier::cpu
