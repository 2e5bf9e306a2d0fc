#include "gpu/lowering/operands.h"

namespace espalier::gpu {
namespace {

template <class T>
std::span<T> valuesIn(std::span<std::byte> room) {
    return {reinterpret_cast<T*>(room.data()), room.size() / sizeof(T)};
}

/// The statement that stores `value` at `at`, in the format of the products.
std::string storeText(PartWriter& part, std::span<std::byte> room, Walk walk, Precision precision,
                      std::string_view at, const std::string& value) {
    if (bytesOf(precision) == sizeof(float))
        return fmt::format("{}[{}] = {};", part.writes(valuesIn<float>(room), walk), at, value);
    return fmt::format("{}[{}] = {}({});", part.writes(valuesIn<uint16_t>(room), walk), at,
                       precision == Precision::Bf16 ? "toBf16" : "toF16", value);
}

/// Opens the loop over one axis of the window. In it, `name` is the source's row or column, and `nameFits`
/// says whether there is one.
void openTaps(PartWriter& part, const Unfolding& unfolding, int axis, std::string_view position,
              std::string_view name) {
    const Window& window = unfolding.window;
    const int64_t stride = window.stride[axis],
                  length = axis == 0 ? unfolding.from.height : unfolding.from.width;
    part.line("for (Signed tap = 0; tap < {}; ++tap) {{", window.size[axis]);
    part.line("const Signed shift = tap * {} - {};", window.dilation[axis], window.padBefore[axis]);
    if (unfolding.reversed) {
        part.line("const Signed {0} = ({1} - shift) / {2};", name, position, stride);
        part.line("const bool {0}Fits = {1} >= shift && ({1} - shift) % {2} == 0 && {0} < {3};", name,
                  position, stride, length);
    } else {
        part.line("const Signed {} = {} * {} + shift;", name, position, stride);
        part.line("const bool {0}Fits = {0} >= 0 && {0} < {1};", name, length);
    }
}

}  // namespace

std::span<std::byte> roomToNarrow(int64_t count, Lowering& to) {
    return to.scratch<std::byte>(bytesOf(to.precision()) == sizeof(float) ? 0
                                                                          : count * bytesOf(to.precision()));
}

Region narrowed(std::span<const float> values, std::span<std::byte> room, Lowering& to) {
    if (room.empty()) return std::as_bytes(values);
    room = room.first(values.size() * bytesOf(to.precision()));
    PartWriter part;
    const std::string value = part.reads(values, kInStep) + "[index]";
    part.line("{}", storeText(part, room, kInStep, to.precision(), "index", value));
    to.add(part.finish(std::ssize(values)));
    return room;
}

Region narrowed(std::span<const float> values, Lowering& to) {
    return narrowed(values, roomToNarrow(std::ssize(values), to), to);
}

// A thread takes all taps of one channel, which spreads the cost of finding its position.
void addUnfolding(const Unfolding& unfolding, int64_t first, int64_t count, std::span<std::byte> room,
                  Lowering& to) {
    const auto& [source, window, from, positions, reversed] = unfolding;
    const int64_t inGroup = from.channels / window.groups, taps = window.size[0] * window.size[1];
    const int64_t area = positions.height * positions.width;
    const int64_t samples = std::ssize(source) / (from.height * from.width * from.channels);
    PartWriter part;
    part.line("const Index position = {0} + index / {1}, channel = index % {1};", first, from.channels);
    part.line("const Signed row = position / {0} % {1}, column = position % {0};", positions.width,
              positions.height);
    part.line("Index target = (index - channel % {0}) * {1} + channel % {0};", inGroup, taps);
    openTaps(part, unfolding, 0, "row", "y");
    openTaps(part, unfolding, 1, "column", "x");
    const std::string value =
        fmt::format("yFits && xFits ? {}[((position / {} * {} + y) * {} + x) * {} + channel] : 0.f",
                    part.reads(source, {count == samples * area ? samples : 1}), area, from.height,
                    from.width, from.channels);
    part.line("{}", storeText(part, room, {count}, to.precision(), "target", value));
    part.line("target += {};\n}}\n}}", inGroup);
    to.add(part.finish(count * from.channels, taps, samples * area));
}

}  // namespace espalier::gpu
