#include "core/inputs/image_input.h"

#include "core/inputs/input.h"

namespace espalier {

std::vector<InputPort> ImageInput::ports(const InputSchema& input) const {
    return {{.name = "pixels",
             .conversion = InputPort::Conversion::DecodePicture,
             .shape = input.shape,
             .feed = input.name,
             .remark = ", channels first, from 0 to 1",
             .example = [](int64_t, int64_t, RandomSequence& random) { return random.uniform(); }}};
}

Preprocessed ImageInput::preprocess(Graph& graph, const InputSchema& input) const {
    const Tensor x = espalier::input(graph, input.name, withBatch(input.shape));
    return {(mean == 0 ? x : x - mean) * (1 / deviation), mean != 0};
}

std::string ImageInput::description(const InputSchema& input) const {
    return fmt::format("{} pictures of {} × {}", input.shape[0] == 1 ? "grey" : "colour", input.shape[1],
                       input.shape[2]);
}

std::string ImageInput::outline(const InputSchema& input) const {
    return "pictures of " + describe(input.shape);
}

void ImageInput::write(Json& json) const {
    json.update({{"mean", mean}, {"deviation", deviation}, {"resized", resized}});
}

void ImageInput::read(const Json& json) {
    mean = json.at("mean");
    deviation = json.at("deviation");
    resized = json.at("resized");
}

std::map<std::string, std::string> ImageInput::metadata(const InputSchema& input) const {
    const Shape& shape = input.shape;
    if (!resized)
        return {{"resize", fmt::format("none: give images of {} rows and {} columns, with values in 0..1",
                                       shape[1], shape[2])}};
    const char* channels = shape[0] == 1   ? "grey (0.299 R + 0.587 G + 0.114 B)"
                           : shape[0] == 3 ? "RGB"
                                           : "one channel for each band";
    return {{"resize", fmt::format("apply the EXIF orientation, put the picture over white, make it {}, "
                                   "stretch it to {} rows and {} columns with an antialiased bilinear filter "
                                   "(Pillow's BILINEAR), and scale unsigned levels to 0..1",
                                   channels, shape[1], shape[2])}};
}

}  // namespace espalier
