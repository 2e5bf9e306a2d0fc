#include "core/cpu/tile_program.h"

#include <utility>

#include "core/graph/functions.h"

namespace espalier::cpu {
namespace {

constexpr int kNone = -1;

bool shareMemory(const Plan& plan, BufferId first, BufferId second) {
    const Buffer& a = plan.buffers[first];
    const Buffer& b = plan.buffers[second];
    const bool temporary = a.kind == Buffer::Kind::Temporary && b.kind == Buffer::Kind::Temporary;
    return first == second || (temporary && a.offset == b.offset);
}

/// Whether writing that output at that instruction would destroy an input that is still needed.
bool overwritesInput(const FusedKernel& fused, const Request& request, size_t output, size_t instruction) {
    const Kernel& kernel = request.kernel;
    for (const FusedKernel::Instruction& later : std::span(fused.code).subspan(instruction + 1)) {
        for (const int operand : later.operands) {
            if (operand < std::ssize(kernel.inputs) &&
                shareMemory(request.plan, kernel.inputs[operand].buffer, kernel.outputs[output].buffer)) {
                return true;
            }
        }
    }
    return false;
}

}  // namespace

TileProgram::TileProgram(const FusedKernel& fused, const Request& request, const std::vector<bool>& running)
    : folded(fused.results.size(), kNone) {
    const auto leaves = static_cast<int>(request.kernel.inputs.size() + fused.immediates.size());
    values = leaves + static_cast<int>(fused.code.size());
    std::vector<Home> copies;
    for (size_t instruction = 0; instruction < fused.code.size(); ++instruction) {
        const int value = leaves + static_cast<int>(instruction);
        append(fused.code[instruction].function, fused.code[instruction].operands, value);
        bool housed = false;
        for (int output = 0; output < std::ssize(fused.results); ++output) {
            if (fused.results[output].value != value) continue;
            if (const auto reduction = fused.results[output].reduction) {
                const int total = folded[output] = running[output] ? values++ : value;
                if (running[output])
                    append(reduction == Reduction::Max ? Function::Max : Function::Add, {total, value, value},
                           total);
            } else if (housed || overwritesInput(fused, request, output, instruction)) {
                copies.push_back({value, output});
            } else {
                inOutputs.push_back({value, output});
                housed = true;
            }
        }
    }
    for (const auto& [value, output] : copies) {
        append(Function::Copy, {value, value, value}, values);
        inOutputs.push_back({values++, output});
    }
    const std::vector<size_t> lastRead = lastReads(running);
    assignScratch(lastRead);
    findChains(lastRead);
}

void TileProgram::append(Function function, std::array<int, 3> operands, int value) {
    links_.push_back({function, operands, value});
    routines_.push_back(mapRoutine(function));
}

/// By value: the last link that reads it, the end if it is folded, or past that if it has a home already.
std::vector<size_t> TileProgram::lastReads(const std::vector<bool>& running) const {
    std::vector<size_t> last(values);
    for (size_t index = 0; index < links_.size(); ++index) {
        for (const int operand : links_[index].operands) last[operand] = index;
    }
    for (size_t result = 0; result < folded.size(); ++result) {
        if (folded[result] != kNone) last[folded[result]] = links_.size() + (running[result] ? 1 : 0);
    }
    for (const Home& home : inOutputs) last[home.value] = links_.size() + 1;
    return last;
}

void TileProgram::assignScratch(const std::vector<size_t>& lastRead) {
    std::vector<int> tileOf(values, kNone);
    std::vector<int> free;
    for (size_t index = 0; index < links_.size(); ++index) {
        const Link& link = links_[index];
        for (const int operand : link.operands) {
            if (lastRead[operand] == index && tileOf[operand] != kNone)
                free.push_back(std::exchange(tileOf[operand], kNone));
        }
        if (lastRead[link.value] > links_.size()) continue;
        if (free.empty()) free.push_back(scratchTiles++);
        inScratch.push_back({link.value, tileOf[link.value] = free.back()});
        free.pop_back();
    }
}

void TileProgram::findChains(const std::vector<size_t>& lastRead) {
    for (size_t index = 0; index < links_.size(); ++index) {
        Link& link = links_[index];
        if (index == 0 || !isChained(link.function) || !isChained(links_[index - 1].function)) {
            passes_.push_back({index, index + 1});
            continue;
        }
        ++passes_.back().end;
        Link& before = links_[index - 1];
        const auto operands = std::span(link.operands).first(definitionOf(link.function).arity);
        const auto found = std::ranges::find(operands, before.value);
        if (found == operands.end()) continue;
        link.held = static_cast<int>(found - operands.begin());
        before.stored = lastRead[before.value] > index || std::ranges::count(operands, before.value) > 1;
    }
}

void TileProgram::run(const Stream* streams, size_t count) const {
    for (const auto& [begin, end] : passes_) {
        const size_t done = end - begin > 1 && count >= kChainFloats
                                ? chain_({&links_[begin], end - begin}, streams, count)
                                : 0;
        const auto restOf = [&](int value) {
            return Stream{streams[value].data + (done & streams[value].mask), streams[value].mask};
        };
        for (size_t index = begin; index < end && done < count; ++index) {
            const auto [a, b, c] = links_[index].operands;
            routines_[index](streams[links_[index].value].written() + done, restOf(a), restOf(b), restOf(c),
                             count - done);
        }
    }
}

}  // namespace espalier::cpu
