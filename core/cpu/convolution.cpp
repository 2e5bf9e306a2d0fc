// Channels-last convolutions on oneDNN. This is the only file that knows oneDNN's descriptors.
#include <oneapi/dnnl/dnnl.hpp>

#include "core/cpu/kernels.h"

namespace espalier::cpu {
namespace {

using Dims = dnnl::memory::dims;
using Layout = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
using op::ConvSide;

constexpr auto kFloat = dnnl::memory::data_type::f32;

Layout imageLayout(const Shape& stored) {
    return {{stored[0], stored[3], stored[1], stored[2]}, kFloat, Tag::nhwc};
}

Layout weightLayout(const Shape& stored, int64_t groups, bool any) {
    if (groups == 1)
        return {{stored[3], stored[2], stored[0], stored[1]}, kFloat, any ? Tag::any : Tag::hwio};
    return {
        {groups, stored[3] / groups, stored[2], stored[0], stored[1]}, kFloat, any ? Tag::any : Tag::hwigo};
}

Dims dims(const Pair& pair) { return {pair[0], pair[1]}; }

/// Makes the primitive that computes one side, with weights in whichever layout it likes best.
dnnl::primitive_desc describePrimitive(const op::Conv& op, const Layout& image, const Layout& weight,
                                       const Layout& output, const dnnl::engine& engine) {
    const Dims stride = dims(op.window.stride);
    const Dims gaps{op.window.dilation[0] - 1, op.window.dilation[1] - 1};
    const Dims before = dims(op.window.padBefore);
    const Dims after = dims(op.window.padAfter);
    const auto direct = dnnl::algorithm::convolution_direct;
    dnnl::primitive_attr attributes;
    // The library's own scratchpad belongs to one thread, and is allocated during a step.
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);

    dnnl::convolution_forward::primitive_desc forward(
        {dnnl::prop_kind::forward_training, direct, image, weight, output, stride, gaps, before, after},
        attributes, engine);
    if (op.result == ConvSide::Image) {
        return dnnl::convolution_backward_data::primitive_desc(
            {direct, image, weight, output, stride, gaps, before, after}, attributes, engine, forward);
    }
    if (op.result == ConvSide::Weight) {
        return dnnl::convolution_backward_weights::primitive_desc(
            {direct, image, weight, output, stride, gaps, before, after}, attributes, engine, forward);
    }
    return forward;
}

class Convolution {
public:
    Convolution(const op::Conv& op, const Request& request) : computed_(static_cast<size_t>(op.result)) {
        std::vector<Shape> shapes{request.input(0), request.input(1)};
        shapes.insert(shapes.begin() + static_cast<int>(computed_), request.output());
        const Layout image = imageLayout(shapes[0]);
        const Layout output = imageLayout(shapes[2]);
        const int64_t groups = op.window.groups;
        const auto description =
            describePrimitive(op, image, weightLayout(shapes[1], groups, true), output, engine_);
        primitive_ = dnnl::primitive(description);

        const auto unbound = [&](const Layout& layout) {
            return dnnl::memory(layout, engine_, DNNL_MEMORY_NONE);
        };
        const bool makesWeight = op.result == ConvSide::Weight;
        sides_ = {unbound(image), unbound(weightLayout(shapes[1], groups, false)), unbound(output)};
        packed_ = unbound(makesWeight ? description.diff_weights_desc(0) : description.weights_desc(0));
        scratchpad_ = unbound(description.scratchpad_desc());
        scratchpadOffset_ = roundUp(static_cast<int64_t>(packed_.get_desc().get_size()), 4096);
        const dnnl::memory& from = makesWeight ? packed_ : sides_[1];
        const dnnl::memory& to = makesWeight ? sides_[1] : packed_;
        reorder_ = dnnl::reorder(from, to);
        reorderArguments_ = {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}};
        arguments_ = {{op.result == ConvSide::Image ? DNNL_ARG_DIFF_SRC : DNNL_ARG_SRC, sides_[0]},
                      {makesWeight ? DNNL_ARG_DIFF_WEIGHTS : DNNL_ARG_WEIGHTS, packed_},
                      {op.result == ConvSide::Output ? DNNL_ARG_DST : DNNL_ARG_DIFF_DST, sides_[2]},
                      {DNNL_ARG_SCRATCHPAD, scratchpad_}};
    }

    size_t workspaceBytes() const { return scratchpadOffset_ + scratchpad_.get_desc().get_size(); }

    void operator()(const KernelMemory& memory) {
        for (size_t side = 0; side < sides_.size(); ++side) {
            const size_t input = side < computed_ ? side : side - 1;
            sides_[side].set_data_handle(side == computed_ ? memory.outputs[0] : memory.inputs[input]);
        }
        packed_.set_data_handle(memory.workspace);
        scratchpad_.set_data_handle(memory.workspace + scratchpadOffset_);
        const bool makesWeight = computed_ == static_cast<size_t>(ConvSide::Weight);
        if (!makesWeight) reorder_.execute(stream_, reorderArguments_);
        primitive_.execute(stream_, arguments_);
        if (makesWeight) reorder_.execute(stream_, reorderArguments_);
        stream_.wait();
    }

private:
    size_t computed_;
    size_t scratchpadOffset_;
    dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
    dnnl::stream stream_{engine_};
    dnnl::primitive primitive_, reorder_;
    std::array<dnnl::memory, 3> sides_;
    dnnl::memory packed_, scratchpad_;
    std::unordered_map<int, dnnl::memory> arguments_, reorderArguments_;
};

}  // namespace

HostKernel prepare(const op::Conv& op, const Request& request) {
    const Convolution convolution(op, request);
    return {convolution, convolution.workspaceBytes()};
}

}  // namespace espalier::cpu
