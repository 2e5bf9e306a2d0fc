#include "core/exchange/source/c_raw_input.h"

namespace espalier {

std::optional<CRawInput> CRawInput::of(const Schema& schema) {
    const InputSchema& input = schema.inputs.front();
    const Shape& shape = input.shape;
    if (schema.inputs.size() > 1) return std::nullopt;
    const auto definitionsOf = [](const char* type, const char* indices, const std::string& flat,
                                  const std::string& raw) {
        return fmt::format(R"c(static const float *given_floats;
static const {} *given_raw;
static inline float {}({}) {{
    const long i = {};
    return given_raw ? {} : given_floats ? given_floats[i] : (float)({}) / 100;
}}
)c",
                           type, kReader, indices, flat, raw, kPatternInC);
    };
    if (input.needs(InputPort::Conversion::DecodePicture))
        return CRawInput{
            .feed = input.name,
            .definitions =
                definitionsOf("uint8_t", "long channel, long y, long x",
                              fmt::format("(channel * {} + y) * {} + x", shape[1], shape[2]),
                              fmt::format("(float)given_raw[(y * {} + x) * {} + channel] * (1.0f / 255)",
                                          shape[2], shape[0])),
            .entry = "predict_bytes",
            .parameters = "const uint8_t *pixels",
            .taking = "    given_raw = pixels;\n",
            .help = fmt::format("The same for {} rows of {} pixels, each of {} from 0 to 255.", shape[1],
                                shape[2],
                                shape[0] == 3   ? "red, green and blue"
                                : shape[0] == 1 ? "one level"
                                                : "all its channels"),
            .buffer = fmt::format("static uint8_t pixels[{} * {} * {}];", shape[1], shape[2], shape[0]),
            .arguments = "pixels"};
    if (input.traits().sampleRate == 0) return std::nullopt;
    return CRawInput{
        .feed = input.name,
        .definitions = "static int32_t raw_length;\n" +
                       definitionsOf("int16_t", "long step, long channel", "step + channel",
                                     "(i < raw_length ? (float)given_raw[i] * (1.0f / 32768) : 0)"),
        .entry = "predict_pcm",
        .parameters = "const int16_t *sound, int32_t length",
        .taking = "    given_raw = sound;\n    raw_length = length;\n",
        .help = fmt::format(
            "The same for 16-bit sound of one channel at {} Hz, of which up to {} steps are read.",
            input.traits().sampleRate, shape[0]),
        .buffer = fmt::format("static int16_t sound[{}];", shape[0]),
        .arguments = fmt::format("sound, {}", shape[0]),
        .lengthFeed = input.ports().back().feed};
}

}  // namespace espalier
