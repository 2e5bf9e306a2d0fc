// Writes the source of generated kernels. Sizes and strides are literals in it, so that the compiler turns
// divisions into multiplications. It needs no header, and is plain C++ apart from a few macros.
#pragma once

#include <fmt/format.h>

#include "gpu/lowering/command.h"

namespace espalier::gpu {

/// How a part's indices go through an argument. See KernelPart::Argument.
struct Walk {
    int64_t slices = 1;
    /// In elements.
    int64_t offset = 0;
};

/// Index i touches element i, or the i-th row.
constexpr Walk kInStep{.slices = 0};

/// For indices that go through the first `axes` of `shape` in row order, and a buffer of `elements`.
Walk stridedWalk(const Shape& shape, size_t axes, const Strides& strides, int64_t offset, int64_t elements);

class PartWriter {
public:
    // Each returns the pointer's name.
    template <class T>
    std::string reads(std::span<T> values, Walk walk = {}) {
        return add(values, walk, false);
    }
    template <class T>
    std::string writes(std::span<T> values, Walk walk = {}) {
        return add(values, walk, true);
    }

    /// An expression for one element, as a float.
    std::string load(const Values& values, Walk walk, std::string_view at);
    void store(const Values& values, Walk walk, std::string_view at, const std::string& value);
    std::string reads(const Values& values, Walk walk) { return add(values, walk, false); }
    std::string writes(const Values& values, Walk walk) { return add(values, walk, true); }

    template <class... Args>
    void line(fmt::format_string<Args...> text, Args&&... args) {
        part_.body += fmt::format(text, std::forward<Args>(args)...) + '\n';
    }

    /// `Index` holds the indices, the sizes of the arguments, and `largest`.
    KernelPart finish(int64_t indices, int64_t terms = 1, int64_t largest = 0);

private:
    static const char* typeName(const float*) { return "float"; }
    static const char* typeName(const double*) { return "double"; }
    static const char* typeName(const int32_t*) { return "int"; }
    static const char* typeName(const int64_t*) { return "long long"; }

    template <class T>
    std::string add(std::span<T> values, Walk walk, bool written) {
        return add(std::as_bytes(values), typeName(values.data()), sizeof(T), walk, written);
    }
    std::string add(const Values& values, Walk walk, bool written);
    std::string add(Region region, const char* type, int64_t elementBytes, Walk walk, bool written);

    KernelPart part_;
};

/// The stored type's name, and the expressions that turn a stored value into a float and back.
const char* typeText(DType type);
std::string widenedText(DType type, const std::string& stored);
std::string narrowedText(DType type, const std::string& value);

/// Where the element numbered `index` of `shape`, in row order, lies under `strides`.
std::string offsetText(std::string_view index, const Shape& shape, const Strides& strides);
std::string floatText(double value);

/// Equal for kernels that differ only in their addresses.
std::string sourceOf(const Generated& kernel);

/// Kernels in one file. Whoever compiles it defines:
/// - FUNCTION, which marks device functions, toF16(float), which gives the bits of the nearest half, and
/// fromF16.
/// - ENTRY(name), the entry point that calls name_source::run(name_source::Arguments, block, thread, phase).
/// - PHASE(n), which stands before the statement of each phase. On a GPU it is the barrier before it.
///   The host runs one phase at a time, and so has a test of `phase` there.
/// - IS_LAST(counter, blocks), which holds in the block that runs the epilogue.
struct SourceFile {
    std::string text;
    std::vector<std::string> entries;

    void add(const std::string& kernelSource);
};

}  // namespace espalier::gpu
