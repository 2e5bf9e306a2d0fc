#include "core/exchange/source/torch_layers.h"

#include <fmt/ranges.h>

namespace espalier {
namespace {

std::string sizeText(const Value& value) {
    const auto* pair = std::get_if<Integers>(&value);
    return pair != nullptr ? fmt::format("({})", fmt::join(*pair, ", ")) : toText(value);
}

/// ", stride=2", unless it has its usual value.
std::string option(const Settings& settings, const char* name, int64_t usual) {
    return settings[name] == Value(usual) || !settings.word(name).empty()
               ? ""
               : fmt::format(", {}={}", name, sizeText(settings[name]));
}

const char* biasOption(const Settings& settings) { return settings.flag("bias") ? "" : ", bias=False"; }

std::optional<TorchLayer> convolution(const std::string& type, const Settings& settings, const Shape& input,
                                      const Shape& output) {
    const std::string_view rule = settings.word("padding");
    if (rule == "full" || rule == "causal" || (rule == "same" && settings["stride"] != Value(int64_t{1})))
        return {};
    const bool spreads = type.starts_with("conv_transpose");
    return TorchLayer{
        fmt::format("nn.Conv{}{}d({}, {}, {}{}{}{}{}{}{})", spreads ? "Transpose" : "", input.size() - 1,
                    input[0], output[0], sizeText(settings["kernel"]), option(settings, "stride", 1),
                    rule == "same" ? ", padding=\"same\"" : option(settings, "padding", 0),
                    spreads ? option(settings, "output_padding", 0) : "", option(settings, "dilation", 1),
                    option(settings, "groups", 1), biasOption(settings))};
}

}  // namespace

std::optional<TorchLayer> torchLayerOf(const std::string& type, const Settings& settings, const Shape& input,
                                       const Shape& output) {
    if (type == "dense")
        return TorchLayer{
            fmt::format("nn.Linear({}, {}{})", input.back(), output.back(), biasOption(settings))};
    if (type == "conv1d" || type == "conv2d" || type == "conv_transpose1d" || type == "conv_transpose2d")
        return convolution(type, settings, input, output);
    if (type == "batch_norm" && input.size() <= 4)
        return TorchLayer{fmt::format("nn.BatchNorm{}d({}, eps={})", std::max<size_t>(input.size(), 2) - 1,
                                      input[0], settings.number("epsilon"))};
    if (type == "layer_norm") {
        const int64_t axis = settings.integer("axis");
        return TorchLayer{
            fmt::format("nn.LayerNorm([{}], eps={})",
                        fmt::join((axis < 0 ? input.end() : input.begin()) + axis, input.end(), ", "),
                        settings.number("epsilon"))};
    }
    if (type == "lstm" || type == "gru") {
        const bool isTwoWay = settings.flag("bidirectional");
        const int64_t layers = settings.integer("layers");
        // Each direction ends at another step, so their last outputs come from the state.
        const std::string states = type == "lstm" ? "{0}({1})[1][0]" : "{0}({1})[1]";
        return TorchLayer{fmt::format("nn.{}({}, {}, batch_first=True{}{})", type == "lstm" ? "LSTM" : "GRU",
                                      input.back(), output.back() / (isTwoWay ? 2 : 1),
                                      layers > 1 ? fmt::format(", num_layers={}", layers) : "",
                                      isTwoWay ? ", bidirectional=True" : ""),
                          settings.flag("sequence") ? "{0}({1})[0]"
                          : isTwoWay                ? states + "[-2:].transpose(0, 1).flatten(1)"
                                                    : "{0}({1})[0][:, -1]"};
    }
    if (type == "attention") {
        return TorchLayer{
            fmt::format("nn.MultiheadAttention({}, {}, batch_first=True)", input.back(),
                        settings.integer("heads")),
            settings.flag("causal")
                ? "{0}({1}, {2}, {2}, attn_mask={1}.new_ones({1}.shape[1], {2}.shape[1]).triu(1).bool())[0]"
                : "{0}({1}, {2}, {2})[0]"};
    }
    if ((type == "avg_pool1d" || type == "avg_pool2d") && settings.word("padding") == "valid")
        return TorchLayer{{},
                          fmt::format("F.{}({{1}}, {}{})", type, sizeText(settings["size"]),
                                      option(settings, "stride", 0))};
    if (type == "gelu" || type == "silu" || type == "mish" || type == "selu")
        return TorchLayer{{}, "F." + type + "({1})"};
    if (type == "hard_sigmoid" || type == "hard_swish")
        return TorchLayer{{}, "F.hard" + type.substr(type.find('_') + 1) + "({1})"};
    if (type == "elu" || type == "leaky_relu")
        return TorchLayer{
            {}, fmt::format("F.{}({{1}}, {})", type, settings.number(type == "elu" ? "alpha" : "slope"))};
    return {};
}

}  // namespace espalier
