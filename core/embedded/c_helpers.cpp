#include "core/embedded/c_helpers.h"

#include <array>

namespace espalier {
namespace {

constexpr const char* kQuantise = R"(static int32_t quantise(float x, float levels_in_one, int32_t zero) {
    const float level = x * levels_in_one + ((float)zero + 128.5f);
    return level >= 255 ? 127 : level > 0 ? (int32_t)level - 128 : -128;
}
)";

constexpr const char* kRescale = R"(/* `factor` is a multiplier times 64, plus a shift. */
static int32_t rescale(int32_t sum, int32_t factor, int32_t zero) {
    const int64_t level = ((((int64_t)sum * (factor >> 6) >> ((factor & 63) - 1)) + 1) >> 1) + zero;
    return level < -128 ? -128 : level > 127 ? 127 : (int32_t)level;
}
)";

constexpr const char* kDotOfFloats =
    R"(static float dot_of_floats(const float *a, const float *b, long count) {
    float sum = 0;
    for (; count >= 4; count -= 4, a += 4, b += 4) sum += a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
    while (count-- > 0) sum += *a++ * *b++;
    return sum;
}
)";

constexpr const char* kDotOfLevels =
    R"c(static int32_t dot_of_levels(const int8_t *a, const int8_t *b, long count) {
    int32_t sum = 0;
    for (const int8_t *end = a + (count & ~3L); a != end; a += 4, b += 4) {
#if defined(__GNUC__) && defined(__ARM_FEATURE_SIMD32) && defined(__ARM_FEATURE_UNALIGNED)
        /* A Cortex-M4 multiplies two pairs at once. */
        uint32_t x, y, odd_x, odd_y;
        __builtin_memcpy(&x, a, 4);
        __builtin_memcpy(&y, b, 4);
        __asm__("sxtb16 %3, %1, ror #8\n\tsxtb16 %4, %2, ror #8\n\tsxtb16 %1, %1\n\tsxtb16 %2, %2\n\t"
                "smlad %0, %1, %2, %0\n\tsmlad %0, %3, %4, %0"
                : "+r"(sum), "+r"(x), "+r"(y), "=&r"(odd_x), "=&r"(odd_y));
#else
        sum += (int32_t)a[0] * b[0] + (int32_t)a[1] * b[1] + (int32_t)a[2] * b[2] + (int32_t)a[3] * b[3];
#endif
    }
    for (count &= 3; count > 0; --count) sum += (int32_t)*a++ * *b++;
    return sum;
}
)c";

constexpr const char* kRecur = R"(static float logistic(float x) { return 1 / (1 + expf(-x)); }

static float affine(const float *weights, const float *x, long count, float sum) {
    for (long i = 0; i < count; ++i) sum += weights[i] * x[i];
    return sum;
}

/* An LSTM has 4 gates and a GRU 3. The state holds 3 * units floats. With a stride of 0, only the last output stays. */
static void recur(float *out, const float *x, const float *input_weights, const float *hidden_weights, const float *input_bias,
                  const float *hidden_bias, float *state, long steps, long features, long units, int gates, long stride) {
    float *hidden = state, *cell = state + units, *next = state + 2 * units;
    for (long unit = 0; unit < units; ++unit) hidden[unit] = cell[unit] = 0;
    for (long step = 0; step < steps; ++step, x += features, out += stride) {
        for (long unit = 0; unit < units; ++unit) {
            float own[4] = {0}, carried[4] = {0};
            for (int gate = 0; gate < gates; ++gate) {
                const long row = gate * units + unit;
                own[gate] = affine(input_weights + row * features, x, features, input_bias[row]);
                carried[gate] = affine(hidden_weights + row * units, hidden, units, hidden_bias[row]);
            }
            const float first = logistic(own[0] + carried[0]), second = logistic(own[1] + carried[1]);
            if (gates == 4) {
                cell[unit] = second * cell[unit] + first * tanhf(own[2] + carried[2]);
                next[unit] = logistic(own[3] + carried[3]) * tanhf(cell[unit]);
            } else {
                const float fresh = tanhf(own[2] + first * carried[2]);
                next[unit] = fresh + second * (hidden[unit] - fresh);
            }
        }
        for (long unit = 0; unit < units; ++unit) out[unit] = hidden[unit] = next[unit];
    }
}
)";

}  // namespace

std::string_view sourceOf(CHelper helper) {
    return std::array{kQuantise, kRescale, kDotOfFloats, kDotOfLevels, kRecur}[static_cast<size_t>(helper)];
}

}  // namespace espalier
