#include "gpu/lowering/convolution.h"

#include <fmt/ranges.h>

#include "gpu/lowering/methods.h"

namespace espalier::gpu {
namespace {

using enum op::ConvSide;

void openAxis(PartWriter& part, const Slide& slide, int axis, std::string_view position,
              std::string_view name) {
    const Window& window = slide.window;
    const int64_t stride = window.stride[axis], length = axis == 0 ? slide.from.height : slide.from.width;
    part.line("for (Signed {0}Tap = 0; {0}Tap < {1}; ++{0}Tap) {{", name, window.size[axis]);
    part.line("const Signed shift = {}Tap * {} - {};", name, window.dilation[axis], window.padBefore[axis]);
    if (slide.reversed) {
        part.line("const Signed {0} = ({1} - shift) / {2};", name, position, stride);
        part.line("const bool {0}Fits = {1} >= shift && ({1} - shift) % {2} == 0 && {0} < {3};", name,
                  position, stride, length);
    } else {
        part.line("const Signed {} = {} * {} + shift;", name, position, stride);
        part.line("const bool {0}Fits = {0} >= 0 && {0} < {1};", name, length);
    }
}

void addLibraryCall(const Convolution& convolution, const ConvolutionMethod& method, Lowering& to) {
    const Values ours = sideValues(Weight, to), theirs = to.scratch(ours.count, ours.type);
    const int64_t filters = convolution.weight[3], depth = ours.count / filters;
    const auto addTransposed = [&](const Values& source, const Values& target, int64_t rows,
                                   int64_t columns) {
        to.add(copyOf({{rows, columns}, 0, {1, rows}, 0, {columns, 1}}, source, target, to));
    };
    if (convolution.result != Weight) addTransposed(ours, theirs, filters, depth);

    const std::span workspace = to.scratch<std::byte>(method.workspaceBytes);
    LibraryCall call{.plan = method.plan, .workspace = workspace.data()};
    Command command{.writes = {workspace}};
    for (const op::ConvSide side : {Image, Weight, Output}) {
        const Values values = side == Weight ? theirs : sideValues(side, to);
        call.sides[static_cast<size_t>(side)] = values.data;
        (side == convolution.result ? command.writes : command.reads).push_back(values.region());
    }
    command.work = call;
    to.commands.push_back(std::move(command));

    if (convolution.result == Weight) addTransposed(theirs, ours, depth, filters);
}

}  // namespace

Convolution::Convolution(const Kernel& kernel, Precision productPrecision)
    : result(std::get<op::Conv>(kernel.op).result),
      window(std::get<op::Conv>(kernel.op).window),
      image(sideOf(kernel, Image)),
      weight(sideOf(kernel, Weight)),
      output(sideOf(kernel, Output)),
      precision(productPrecision) {}

std::string Convolution::name() const {
    constexpr std::array kResults{"image gradient", "weight gradient", "convolution"};
    return fmt::format("{} in {}: {} by {}, stride {}, dilation {}, padding {} and {}",
                       kResults[static_cast<size_t>(result)], nameOf(precision), fmt::join(image, "x"),
                       fmt::join(weight, "x"), fmt::join(window.stride, "x"), fmt::join(window.dilation, "x"),
                       fmt::join(window.padBefore, "x"), fmt::join(window.padAfter, "x"));
}

Slide slideOf(const Convolution& convolution) {
    const Plane image = planeOf(convolution.image), output = planeOf(convolution.output);
    if (convolution.result == Image) return {convolution.window, output, image, true};
    return {convolution.window, image, output, false};
}

void openTaps(PartWriter& part, const Slide& slide) {
    part.line("const Signed row = position / {0} % {1}, column = position % {0};", slide.positions.width,
              slide.positions.height);
    openAxis(part, slide, 0, "row", "y");
    openAxis(part, slide, 1, "column", "x");
    part.line("const bool fits = yFits && xFits;");
    part.line("const Index tap = yTap * {} + xTap, pixel = (position / {} * {} + y) * {} + x;",
              slide.window.size[1], slide.positions.height * slide.positions.width, slide.from.height,
              slide.from.width);
}

Values sideValues(op::ConvSide side, const Lowering& to) {
    const op::ConvSide result = std::get<op::Conv>(to.kernel().op).result;
    return side == result ? to.outputValues()
                          : to.inputValues(static_cast<size_t>(side) - (side > result ? 1 : 0));
}

void lower(const op::Conv&, Lowering& to) {
    const Convolution convolution(to.kernel(), to.precision());
    const ConvolutionMethod method = to.target().methodOf(convolution);
    switch (method.kind) {
    case ConvolutionMethod::Kind::Patches:
        return addByPatches(convolution, to);
    case ConvolutionMethod::Kind::Depthwise:
        return addDepthwise(convolution, to);
    case ConvolutionMethod::Kind::Library:
        return addLibraryCall(convolution, method, to);
    }
}

}  // namespace espalier::gpu
