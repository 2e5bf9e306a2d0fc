#include "core/project/network/stock_blocks.h"

#include "core/project/format/project_text.h"

namespace espalier {
namespace {

constexpr const char* kBlocks = R"({"format": "espalier-layers", "version": 1, "network": [], "blocks": {
"conv_norm_relu": {"settings": {"filters": 32, "kernel": 3, "stride": 1}, "output": "relu", "network": [
    {"name": "in", "type": "input"},
    {"name": "conv", "type": "conv2d", "filters": "$filters", "kernel": "$kernel", "stride": "$stride", "padding": "same", "bias": false},
    {"name": "bn", "type": "batch_norm"},
    {"name": "relu", "type": "relu"}]},
"conv_stage": {"settings": {"filters": 32}, "output": "relu2", "network": [
    {"name": "in", "type": "input"},
    {"name": "conv1", "type": "conv2d", "filters": "$filters", "padding": "same", "bias": false, "initializer": "identity"},
    {"name": "pool", "type": "max_pool2d", "size": 2},
    {"name": "bn1", "type": "batch_norm"},
    {"name": "relu1", "type": "relu"},
    {"name": "conv2", "type": "conv2d", "filters": "$filters", "padding": "same", "bias": false, "initializer": "identity"},
    {"name": "bn2", "type": "batch_norm"},
    {"name": "relu2", "type": "relu"}]},
"encoder_stage": {"settings": {"filters": 32}, "output": "relu2", "network": [
    {"name": "in", "type": "input"},
    {"name": "conv1", "type": "conv2d", "filters": "$filters", "stride": 2, "padding": 1, "bias": false},
    {"name": "bn1", "type": "batch_norm"},
    {"name": "relu1", "type": "relu"},
    {"name": "conv2", "type": "conv2d", "filters": "$filters", "padding": 1, "bias": false},
    {"name": "bn2", "type": "batch_norm"},
    {"name": "relu2", "type": "relu"}]},
  "decoder_stage": {"settings": {"filters": 32}, "output": "relu", "network": [
    {"name": "in", "type": "input"},
    {"name": "skip", "type": "input"},
    {"name": "narrow", "type": "conv2d", "from": ["in"], "filters": "$filters", "kernel": 1, "bias": false},
    {"name": "grow", "type": "upsample", "from": ["narrow", "skip"], "mode": "bilinear"},
    {"name": "join", "type": "concat", "from": ["grow", "skip"]},
    {"name": "conv", "type": "conv2d", "filters": "$filters", "padding": 1, "bias": false},
    {"name": "bn", "type": "batch_norm"},
    {"name": "relu", "type": "relu"}]},
  "residual": {"settings": {"filters": 32}, "output": "relu2", "network": [
    {"name": "in", "type": "input"},
    {"name": "conv1", "type": "conv2d", "filters": "$filters", "padding": 1, "bias": false},
    {"name": "bn1", "type": "batch_norm"},
    {"name": "relu1", "type": "relu"},
    {"name": "conv2", "type": "conv2d", "filters": "$filters", "padding": 1, "bias": false},
    {"name": "bn2", "type": "batch_norm"},
    {"name": "add", "type": "add", "from": ["bn2", "in"]},
    {"name": "relu2", "type": "relu"}]},
"residual_down": {"settings": {"filters": 64, "stride": 2}, "output": "relu2", "network": [
    {"name": "in", "type": "input"},
    {"name": "conv1", "type": "conv2d", "filters": "$filters", "stride": "$stride", "padding": 1, "bias": false},
    {"name": "bn1", "type": "batch_norm"},
    {"name": "relu1", "type": "relu"},
    {"name": "conv2", "type": "conv2d", "filters": "$filters", "padding": 1, "bias": false},
    {"name": "bn2", "type": "batch_norm"},
    {"name": "skip_conv", "type": "conv2d", "from": ["in"], "filters": "$filters", "kernel": 1, "stride": "$stride", "bias": false},
    {"name": "skip_bn", "type": "batch_norm"},
    {"name": "add", "type": "add", "from": ["bn2", "skip_bn"]},
    {"name": "relu2", "type": "relu"}]},
"transformer": {"settings": {"heads": 4, "hidden": 64, "units": 32}, "output": "add2", "network": [
    {"name": "in", "type": "input"},
    {"name": "norm1", "type": "layer_norm"},
    {"name": "attention", "type": "attention", "heads": "$heads"},
    {"name": "add1", "type": "add", "from": ["attention", "in"]},
    {"name": "norm2", "type": "layer_norm"},
    {"name": "widen", "type": "dense", "units": "$hidden"},
    {"name": "gelu", "type": "gelu"},
    {"name": "narrow", "type": "dense", "units": "$units"},
    {"name": "add2", "type": "add", "from": ["narrow", "add1"]}]}
}})";

}  // namespace

const Blocks& stockBlocks() {
    static const Blocks kParsed = parseFragment(kBlocks).blocks;
    return kParsed;
}

std::string stockBlockHelp(const std::string& name) {
    static const std::map<std::string, std::string> kHelp{
        {"conv_norm_relu", "A convolution, batch norm and relu."},
        {"conv_stage", "Two convolutions with batch norm. It halves the image's sides."},
        {"encoder_stage",
         "A U-Net's way down: two convolutions, of which the first halves the image's sides."},
        {"decoder_stage", "A U-Net's way up: it doubles the sides of its first input, and joins that to the "
                          "skip, its second."},
        {"residual", "Two convolutions and a skip. Its filters must equal its input's channels."},
        {"residual_down", "A residual block that shrinks the image and changes its channels."},
        {"transformer",
         "Attention and two dense layers, with skips. Its units must equal a step's features."}};
    return kHelp.at(name);
}

}  // namespace espalier
