#include "gpu/lowering/source.h"

#include <algorithm>
#include <bit>

#include "core/runtime/strided.h"

namespace espalier::gpu {

std::string PartWriter::add(Argument argument) {
    arguments_.push_back(std::move(argument));
    return fmt::format("p{}", arguments_.size() - 1);
}

bool PartWriter::isAliased(const Argument& argument) const {
    return std::ranges::any_of(arguments_, [&](const Argument& other) {
        return &other != &argument && (other.written || argument.written) &&
               overlap(other.region, argument.region);
    });
}

Command PartWriter::finish(int64_t threads, int64_t largest) const {
    Command command;
    Generated::Part part{.function = "(long long thread", .threads = threads};
    largest = std::max(largest, threads);
    for (const Argument& argument : arguments_) {
        part.function += fmt::format(", {} {}p{}", argument.type, isAliased(argument) ? "" : "__restrict__ ",
                                     part.arguments.size());
        part.types.push_back(argument.type);
        part.arguments.push_back(const_cast<std::byte*>(argument.region.data()));
        (argument.written ? command.writes : command.reads).push_back(argument.region);
        largest = std::max(largest, std::ssize(argument.region));
    }
    // 64-bit arithmetic takes the GPU several instructions.
    part.function += fmt::format(") {{\ntypedef {} Index;\nconst Index index = thread;\n{}}}\n",
                                 largest <= INT32_MAX ? "unsigned" : "long long", body_);
    command.work = Generated{{std::move(part)}};
    return command;
}

std::string offsetText(std::string_view index, const Shape& shape, const Strides& strides) {
    const StridedViews view = mergeAxes({shape, {strides}}, 0);
    const Strides divisors = denseStrides(view.shape);
    std::string text;
    for (size_t axis = 0; axis < view.shape.size(); ++axis) {
        if (view.views[0][axis] == 0) continue;
        text += fmt::format("{}{} / {}", text.empty() ? "" : " + ", index, divisors[axis]);
        if (axis > 0) text += fmt::format(" % {}", view.shape[axis]);
        text += fmt::format(" * {}", view.views[0][axis]);
    }
    return text.empty() ? "0" : text;
}

std::string floatText(double value) {
    return fmt::format("__int_as_float({})", std::bit_cast<int32_t>(static_cast<float>(value)));
}

std::string sourceOf(const Generated& kernel) {
    std::string functions;
    std::string calls;
    int64_t start = 0;
    int arguments = 0;
    for (size_t index = 0; index < kernel.parts.size(); ++index) {
        const Generated::Part& part = kernel.parts[index];
        functions += fmt::format("FUNCTION void part{}{}", index, part.function);
        const int64_t end = start + roundUp(part.threads, kBlock);
        calls += fmt::format("if (index < {}) {{\nif (index < {}) part{}(index - {}", end,
                             start + part.threads, index, start);
        for (const std::string& type : part.types)
            calls += fmt::format(", ({})given.at[{}]", type, arguments++);
        calls += ");\nreturn;\n}\n";
        start = end;
    }
    return fmt::format("struct Arguments {{ void* at[{}]; }};\n{}FUNCTION void run(const Arguments& given, "
                       "long long index) {{\n{}}}\n",
                       arguments, functions, calls);
}

void SourceFile::add(const std::string& kernelSource) {
    const std::string& name = entries.emplace_back(fmt::format("kernel{}", entries.size()));
    text += fmt::format("namespace {0}_source {{\n{1}}}\nENTRY({0})\n", name, kernelSource);
}

}  // namespace espalier::gpu
