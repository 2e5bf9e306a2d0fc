// Writes the source of generated kernels. Sizes and strides are literals in it, so that the compiler turns
// divisions into multiplications. It needs no header, and is plain C++ apart from two macros.
#pragma once

#include <fmt/format.h>

#include "gpu/lowering/command.h"

namespace espalier::gpu {

/// Writes one part of a kernel. Its lines see `index`, of the type `Index`.
class PartWriter {
public:
    // Each returns the pointer's name.
    template <class T>
    std::string reads(std::span<T> values) {
        return add({std::as_bytes(values), fmt::format("const {}*", typeName(values.data())), false});
    }
    template <class T>
    std::string writes(std::span<T> values) {
        return add({std::as_bytes(values), fmt::format("{}*", typeName(values.data())), true});
    }

    template <class... Args>
    void line(fmt::format_string<Args...> text, Args&&... args) {
        body_ += fmt::format(text, std::forward<Args>(args)...) + '\n';
    }

    /// `Index` holds the threads, the sizes of the arguments, and `largest`.
    Command finish(int64_t threads, int64_t largest = 0) const;

private:
    struct Argument {
        Region region;
        std::string type;
        bool written;
    };

    static const char* typeName(const float*) { return "float"; }
    static const char* typeName(const double*) { return "double"; }
    static const char* typeName(const int32_t*) { return "int"; }
    static const char* typeName(const int64_t*) { return "long long"; }
    static const char* typeName(const uint8_t*) { return "unsigned char"; }

    std::string add(Argument argument);
    bool isAliased(const Argument& argument) const;

    std::vector<Argument> arguments_;
    std::string body_;
};

/// Where the element numbered `index` of `shape`, in row order, lies under `strides`.
std::string offsetText(std::string_view index, const Shape& shape, const Strides& strides);
std::string floatText(double value);

/// Equal for kernels that differ only in their addresses.
std::string sourceOf(const Generated& kernel);

/// Kernels in one file. The compiler defines FUNCTION, which marks device functions, and ENTRY(name), which
/// makes the entry point that calls name_source::run(name_source::Arguments, index).
struct SourceFile {
    std::string text;
    std::vector<std::string> entries;

    void add(const std::string& kernelSource);
};

}  // namespace espalier::gpu
