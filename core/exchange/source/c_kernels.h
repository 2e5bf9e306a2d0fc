// Prints a plan's kernels as C99.
#pragma once

#include <set>

#include "core/runtime/plan.h"

namespace espalier {

/// A float literal.
std::string cNumber(double value);

/// The composites that are printed as loops.
inline constexpr std::array kKeptInC{CompositeKind::Lstm, CompositeKind::Gru};

class CKernels {
public:
    /// `addresses` gives a pointer to each of the plan's buffers, in C.
    explicit CKernels(std::vector<std::string> addresses) : addresses_(std::move(addresses)) {}

    /// Statements. Throws for a kernel that only training needs.
    std::string print(const Kernel& kernel);
    /// The functions that those call.
    std::string helpers() const;
    /// What they need beside the arena.
    int64_t staticBytes() const { return staticBytes_; }

private:
    std::string write(const FusedKernel& fused, const Kernel& kernel);
    std::string write(const StridedCopy& move, const Kernel& kernel);
    std::string write(const op::Matmul& op, const Kernel& kernel);
    std::string write(const op::Conv& op, const Kernel& kernel);
    std::string write(const op::MaxPool& op, const Kernel& kernel);
    std::string write(const op::SparseAffine& op, const Kernel& kernel);
    std::string write(const op::OneHot& op, const Kernel& kernel);
    std::string write(const op::Cast& op, const Kernel& kernel);
    std::string write(const op::Composite& op, const Kernel& kernel);

    const std::string& at(const Operand& operand) const { return addresses_[operand.buffer]; }
    std::string element(const Operand& operand, const Strides& strides, int64_t offset = 0) const;
    std::string fill(const Operand& operand, const std::string& value);
    std::string windowOf(const Window& window, const Shape& image, const Shape& result);

    std::vector<std::string> addresses_;
    std::set<const char*> helpers_;
    bool usesWindows_ = false;
    int64_t staticBytes_ = 0;
};

}  // namespace espalier
