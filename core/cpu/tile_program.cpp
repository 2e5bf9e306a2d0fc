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
bool overwritesInput(const Loop& loop, const Request& request, size_t output, size_t instruction) {
    const Kernel& kernel = request.kernel;
    for (const Loop::Instruction& later : std::span(loop.code).subspan(instruction + 1)) {
        for (const int operand : later.operands) {
            if (operand < std::ssize(kernel.inputs) &&
                shareMemory(request.plan, kernel.inputs[operand].buffer, kernel.outputs[output].buffer)) {
                return true;
            }
        }
    }
    return false;
}

constexpr size_t kAdamLinks = 10;

/// Whether the links from `first` are AdamW's update, of which nothing but its three results is read later.
std::optional<AdamValues> adamAt(const std::vector<Link>& links, size_t first,
                                 const std::vector<size_t>& lastRead) {
    if (first + kAdamLinks > links.size()) return {};
    const auto operand = [&](size_t link, size_t place) { return links[first + link].operands[place]; };
    const auto result = [&](size_t link) { return links[first + link].value; };
    const AdamValues v{operand(0, 0), operand(1, 0), operand(4, 0), operand(9, 0), result(1),
                       result(4),     result(9),     operand(1, 1), operand(0, 1), operand(4, 1),
                       operand(3, 1), operand(6, 1), operand(8, 1), operand(9, 1)};
    using enum Function;
    const std::array<Loop::Instruction, kAdamLinks> expected{{
        {Multiply, {v.gradient, v.meanTaken, v.meanTaken}},
        {MultiplyAdd, {v.mean, v.meanKept, result(0)}},
        {Multiply, {v.gradient, v.gradient, v.gradient}},
        {Multiply, {result(2), v.squareTaken, v.squareTaken}},
        {MultiplyAdd, {v.square, v.squareKept, result(3)}},
        {Sqrt, {v.newSquare, v.newSquare, v.newSquare}},
        {Add, {result(5), v.epsilon, v.epsilon}},
        {Divide, {v.newMean, result(6), result(6)}},
        {Multiply, {result(7), v.step, v.step}},
        {MultiplyAdd, {v.parameter, v.shrink, result(8)}},
    }};
    for (size_t place = 0; place < kAdamLinks; ++place) {
        const Link& link = links[first + place];
        const bool kept =
            link.value == v.newMean || link.value == v.newSquare || link.value == v.newParameter;
        if (link.function != expected[place].function || link.operands != expected[place].operands ||
            (!kept && lastRead[link.value] >= first + kAdamLinks) || link.value == v.square ||
            link.value == v.parameter) {
            return {};
        }
    }
    return v;
}

}  // namespace

TileProgram::TileProgram(const Loop& loop, const Request& request, const std::vector<bool>& running)
    : folded(loop.results.size(), kNone) {
    const auto leaves = static_cast<int>(request.kernel.inputs.size() + loop.immediates.size());
    values = leaves + static_cast<int>(loop.code.size());
    std::vector<Home> copies;
    for (size_t instruction = 0; instruction < loop.code.size(); ++instruction) {
        const int value = leaves + static_cast<int>(instruction);
        append(loop.code[instruction].function, loop.code[instruction].operands, value);
        bool housed = false;
        for (int output = 0; output < std::ssize(loop.results); ++output) {
            if (loop.results[output].value != value) continue;
            if (const auto reduction = loop.results[output].reduction) {
                const int total = folded[output] = running[output] ? values++ : value;
                if (running[output])
                    append(reduction == Reduction::Max ? Function::Max : Function::Add, {total, value, value},
                           total);
            } else if (housed || overwritesInput(loop, request, output, instruction)) {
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
    for (size_t place = 0; place < links_.size(); ++place) {
        for (const int operand : links_[place].operands) last[operand] = place;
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
    for (size_t place = 0; place < links_.size(); ++place) {
        const Link& link = links_[place];
        for (const int operand : link.operands) {
            if (lastRead[operand] == place && tileOf[operand] != kNone)
                free.push_back(std::exchange(tileOf[operand], kNone));
        }
        if (lastRead[link.value] > links_.size()) continue;
        if (free.empty()) free.push_back(scratchTiles++);
        inScratch.push_back({link.value, tileOf[link.value] = free.back()});
        free.pop_back();
    }
}

void TileProgram::findChains(const std::vector<size_t>& lastRead) {
    for (size_t place = 0; place < links_.size(); ++place) {
        Link& link = links_[place];
        if (const std::optional<AdamValues> adam = adamAt(links_, place, lastRead)) {
            passes_.push_back({place, place + kAdamLinks, adam});
            place += kAdamLinks - 1;
            continue;
        }
        if (place == 0 || passes_.back().adam || !isChained(link.function) ||
            !isChained(links_[place - 1].function)) {
            passes_.push_back({place, place + 1});
            continue;
        }
        ++passes_.back().end;
        Link& before = links_[place - 1];
        const auto operands = std::span(link.operands).first(definitionOf(link.function).arity);
        const auto found = std::ranges::find(operands, before.value);
        if (found == operands.end()) continue;
        link.held = static_cast<int>(found - operands.begin());
        before.stored = lastRead[before.value] > place || std::ranges::count(operands, before.value) > 1;
    }
}

bool TileProgram::hasAdamPass() const {
    return std::ranges::any_of(passes_, [](const Pass& pass) { return pass.adam.has_value(); });
}

void TileProgram::run(const Stream* streams, size_t count) const {
    for (const auto& [begin, end, adam] : passes_) {
        size_t done = adam ? adam_(*adam, streams, count) : 0;
        if (done == 0 && end - begin > 1 && count >= kChainFloats)
            done = chain_({&links_[begin], end - begin}, streams, count);
        const auto restOf = [&](int value) {
            return Stream{streams[value].data + (done & streams[value].mask), streams[value].mask};
        };
        for (size_t place = begin; place < end && done < count; ++place) {
            const auto [a, b, c] = links_[place].operands;
            routines_[place](streams[links_[place].value].written() + done, restOf(a), restOf(b), restOf(c),
                             count - done);
        }
    }
}

}  // namespace espalier::cpu
