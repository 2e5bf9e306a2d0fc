#include "gpu/lowering/command.h"

#include <fmt/format.h>

namespace espalier::gpu {

std::vector<const KernelPart*> Generated::parts() const {
    std::vector<const KernelPart*> all;
    for (const Chain& chain : chains) {
        for (const KernelPart& part : chain.phases) all.push_back(&part);
    }
    for (const KernelPart& part : epilogue) all.push_back(&part);
    return all;
}

int64_t Generated::blocks() const {
    int64_t total = 0;
    for (const Chain& chain : chains) total += chain.blocks;
    return total;
}

std::vector<void*> Generated::arguments() const {
    std::vector<void*> all;
    for (const KernelPart* part : parts()) {
        for (const KernelPart::Argument& argument : part->arguments)
            all.push_back(const_cast<std::byte*>(argument.region.data()) + argument.byteOffset);
    }
    all.push_back(finishedBlocks);
    return all;
}

Command commandOf(Generated kernel) {
    Command command;
    for (const KernelPart* part : kernel.parts()) {
        for (const KernelPart::Argument& argument : part->arguments)
            (argument.written ? command.writes : command.reads).push_back(argument.region);
    }
    command.work = std::move(kernel);
    return command;
}

Command commandOf(std::vector<KernelPart> parts) {
    Generated kernel;
    for (KernelPart& part : parts) {
        Generated::Chain& chain = kernel.chains.emplace_back();
        chain.blocks = divideUp(part.indices, kBlock);
        chain.phases.push_back(std::move(part));
    }
    return commandOf(std::move(kernel));
}

std::string summaryOf(const Command& command) {
    if (const auto* kernel = std::get_if<Generated>(&command.work))
        return fmt::format("{} generated parts on {} blocks", kernel->parts().size(), kernel->blocks());
    if (const auto* gemm = std::get_if<Gemm>(&command.work))
        return fmt::format("a product of {} × {} × {}, {} in a batch", gemm->m, gemm->n, gemm->k,
                           gemm->batch);
    if (const auto* sort = std::get_if<Sort>(&command.work))
        return fmt::format("a sort of {} keys", sort->count);
    if (std::holds_alternative<LibraryCall>(command.work)) return "a convolution of cuDNN";
    return fmt::format("a fixed kernel of {} threads", std::get<Launch>(command.work).threads);
}

}  // namespace espalier::gpu
