// An autoencoder's codes: what it makes of samples, and what it makes of any code.
#pragma once

#include "core/model/model.h"

namespace espalier {

class Codec {
public:
    /// None unless the model rebuilds its input through a layer that is narrower than that.
    static std::optional<Codec> of(const Model& model);

    /// Whether it was trained with noise on its code, so that any likely code stands for a sample.
    bool isVariational() const { return isVariational_; }
    int64_t width() const { return decoder_.schema.inputs.back().shape.front(); }

    /// [rows, width]
    Array encode(const Samples& samples, const Rows& rows) const;
    /// In the unit that the network learns.
    Array decode(const Array& codes) const;
    /// [count, width], from a standard normal distribution.
    Array draw(int64_t count, uint64_t seed) const;

private:
    Model model_, decoder_;
    std::string code_, output_;
    bool isVariational_ = false;
};

/// The plane in which some codes vary most: their first two principal components.
class CodePlane {
public:
    explicit CodePlane(const Array& codes);

    std::array<double, 2> project(std::span<const float> code) const;
    std::vector<float> codeAt(double across, double up) const;
    /// The share of the codes' variance that lies in it.
    double share() const { return share_; }

private:
    Numbers mean_;
    std::array<Numbers, 2> axes_;
    double share_ = 0;
};

}  // namespace espalier
