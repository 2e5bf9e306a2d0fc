#include "gpu/backend/method_trial.h"

#include <algorithm>
#include <cmath>

namespace espalier::gpu {
namespace {

enum TrialBuffer : uint8_t { FirstOperand, SecondOperand, PlainResult, FastResult, Extremes };

constexpr int64_t kTrialAlignment = 256;
constexpr int64_t kComparingThreads = 1 << 14;

/// Of the largest value. In f32 it is too narrow for a method that rounds its operands to tf32. In bf16 the
/// results may round apart by one place.
float toleranceOf(Precision precision) {
    if (precision == Precision::F32) return 1e-4F;
    return precision == Precision::Bf16 ? 1e-2F : 3e-3F;
}

KernelPart noiseIn(const Values& values, int seed) {
    PartWriter part;
    part.line("unsigned bits = ((unsigned)index * 2 + {}) * 0x9e3779b1u;", seed);
    part.line("for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 15) * 0x85ebca6bu;");
    part.store(values, kInStep, "index", "(int)bits * 0x1p-31f");
    return part.finish(values.count);
}

/// So that an element which the fast method does not write is noticed.
KernelPart nanIn(const Values& values) {
    PartWriter part;
    part.store(values, kInStep, "index", floatText(NAN));
    return part.finish(values.count);
}

/// Each thread leaves the largest difference and the largest value of its share.
KernelPart comparison(const Values& plain, const Values& fast, const Values& extremes) {
    PartWriter part;
    part.line("float worst = 0, largest = 0;");
    part.line("for (long long at = index; at < {}; at += {}) {{", plain.count, kComparingThreads);
    part.line("const float expected = {};", part.load(plain, {}, "at"));
    part.line("const float error = fabsf({} - expected);", part.load(fast, {}, "at"));
    part.line("worst = error == error ? fmaxf(worst, error) : {};", floatText(INFINITY));
    part.line("largest = fmaxf(largest, fabsf(expected));\n}}");
    part.store(extremes, {}, "index", "worst");
    part.store(extremes, {}, fmt::format("index + {}", kComparingThreads), "largest");
    return part.finish(kComparingThreads);
}

}  // namespace

MethodTrial::MethodTrial(Kernel kernel, Precision precision, ConvolutionMethod method,
                         const LoweringLimits& limits)
    : plan_{.precision = precision}, method_(std::move(method)), limits_(limits) {
    const auto addBuffer = [&](int64_t elements, DType type) {
        plan_.buffers.push_back({.elements = elements, .type = type, .offset = plan_.arenaBytes});
        plan_.arenaBytes += roundUp(plan_.buffers.back().bytes(), kTrialAlignment);
        return static_cast<BufferId>(plan_.buffers.size() - 1);
    };
    for (Operand& input : kernel.inputs)
        input.buffer = addBuffer(elementCount(input.shape), operandTypeOf(precision));
    Operand& result = kernel.outputs.front();
    result.buffer = addBuffer(elementCount(result.shape), operandTypeOf(precision));
    addBuffer(elementCount(result.shape), operandTypeOf(precision));
    addBuffer(2 * kComparingThreads, DType::Float32);
    kernel.phase = Phase::Gradients;
    plan_.kernels.push_back(std::move(kernel));
}

std::vector<Command> MethodTrial::commandsAt(std::byte* arena, std::byte* workspace,
                                             int64_t& workspaceBytes) const {
    LoweringTarget target{.workspace = workspace, .limits = limits_};
    for (const Buffer& buffer : plan_.buffers) target.addresses.push_back(arena + buffer.offset);
    Lowering to(plan_, target);
    const Values plain = to.values(PlainResult), fast = to.values(FastResult);
    for (const TrialBuffer operand : {FirstOperand, SecondOperand})
        to.add(noiseIn(to.values(operand), operand));
    to.add(nanIn(fast));

    target.methodOf = [](const Convolution&) { return ConvolutionMethod(); };
    to.addPhase(Phase::Gradients);
    target.methodOf = [this](const Convolution&) { return method_; };
    target.addresses[PlainResult] = fast.data;
    to.addPhase(Phase::Gradients);

    to.add(comparison(plain, fast, to.values(Extremes)));
    workspaceBytes = to.workspaceBytes;
    return std::move(to.commands);
}

std::vector<Command> MethodTrial::commands(DeviceStore& store) const {
    std::byte* arena = store.arena(plan_.arenaBytes);
    int64_t workspaceBytes = 0;
    commandsAt(arena, nullptr, workspaceBytes);
    return commandsAt(arena, store.workspace(workspaceBytes), workspaceBytes);
}

bool MethodTrial::passes(DeviceStore& store) const {
    std::vector<Command> work = commands(store);
    store.compile(work);
    Machine& machine = store.machine();
    std::unique_ptr<Recording> recording;
    try {
        recording = machine.record(std::move(work));
        recording->launch({});
    } catch (const UnsupportedPrecision&) {
        throw;
    } catch (const DeviceError&) {
        machine.finish();  // Throws if the GPU is lost, and the library did not merely refuse.
        return false;
    }
    std::vector<float> extremes(2 * kComparingThreads);
    machine.download(extremes.data(), store.arena(plan_.arenaBytes) + plan_.buffers[Extremes].offset,
                     plan_.buffers[Extremes].bytes());
    const float largest = std::ranges::max(std::span(extremes).last(kComparingThreads));
    return std::ranges::all_of(std::span(extremes).first(kComparingThreads),
                               [&](float error) { return error <= toleranceOf(plan_.precision) * largest; });
}

}  // namespace espalier::gpu
