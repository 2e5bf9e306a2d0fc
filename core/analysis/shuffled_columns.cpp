#include "core/analysis/shuffled_columns.h"

#include <algorithm>

#include "core/project/network/expansion.h"

namespace espalier {
namespace {

Samples repeated(const Samples& samples, size_t count) {
    Rows rows(count);
    for (size_t index = 0; index < count; ++index) rows[index] = static_cast<int32_t>(index % samples.count);
    return copyOf(samples, rows);
}

class ShuffledInputs : public ShuffledColumns {
public:
    ShuffledInputs(const Model& model, const Samples& rows, const Rows& donors, Device device)
        : model_(model),
          rows_(rows),
          donors_(donors),
          device_(std::move(device)),
          variables_(model.schema.inputs.front().variables()),
          shuffled_(repeated(rows, donors.size())) {}

    Outcomes outcomesWith(std::optional<size_t> variable) const override {
        if (variable) transplant(variables_[*variable], [&](int64_t row) { return donors_[row]; });
        Outcomes outcomes = outcomesOf(model_, shuffled_, allRows(shuffled_.count), device_);
        if (variable) transplant(variables_[*variable], [&](int64_t row) { return row % rows_.count; });
        return outcomes;
    }

private:
    template <class Donor>
    void transplant(const InputVariable& variable, const Donor& donorOf) const {
        for (const std::string& feed : variable.feeds()) transplant(variable, feed, donorOf);
    }

    template <class Donor>
    void transplant(const InputVariable& variable, const std::string& feed, const Donor& donorOf) const {
        const Field& source = rows_.field(feed);
        const auto copy = [&]<class Values>(Values& values) {
            for (int64_t row = 0; row < shuffled_.count; ++row) {
                for (int64_t index = variable.position; index < source.width; index += variable.stride)
                    values[row * source.width + index] =
                        std::get<Values>(source.values)[donorOf(row) * source.width + index];
            }
        };
        auto& values = shuffled_.field(feed).values;
        if (auto* reals = std::get_if<Field::Reals>(&values)) return copy(*reals);
        copy(std::get<Field::Indices>(values));
    }

    const Model& model_;
    const Samples& rows_;
    const Rows& donors_;
    Device device_;
    std::vector<InputVariable> variables_;
    mutable Samples shuffled_;
};

/// Null unless all that the input gives goes to one dense layer, as it is.
const Layer* firstDenseLayer(const Model& model) {
    const std::vector<Layer>& network = model.project.network;
    const InputSchema& input = model.schema.inputs.front();
    if (model.project.training.members() > 1 || std::ranges::count(network, "input", &Layer::type) > 1)
        return nullptr;
    for (std::string name = input.name;;) {
        const auto reads = [&](const Layer& layer) { return std::ranges::count(layer.from, name) > 0; };
        if (std::ranges::count_if(network, reads) != 1) return nullptr;
        const Layer& reader = *std::ranges::find_if(network, reads);
        name = reader.name;
        if (reader.type == "flatten" || reader.type == "identity" || reader.type == "dropout") continue;
        const auto weight = model.weights.find(name + ".weight");
        const bool suits = reader.type == "dense" && !passesThrough(reader) &&
                           weight != model.weights.end() &&
                           weight->second.shape.back() == elementCount(input.shape) &&
                           std::ranges::count(network, name, &Layer::share) == 0;
        return suits ? &reader : nullptr;
    }
}

class ShuffledSums : public ShuffledColumns {
public:
    ShuffledSums(const Model& model, const Layer& dense, const Samples& rows, const Rows& donors,
                 const Device& device)
        : donors_(donors),
          device_(device.forShortJob()),
          count_(rows.count),
          sums_(predict(model, rows, device, dense.name)),
          units_(std::ssize(sums_.values) / count_),
          rest_{model.project, model.schema, model.weights, model.threshold} {
        rest_.schema.target.calibration.intervals.reset();
        const InputSchema& input = model.schema.inputs.front();
        listTerms(model, rows);
        const Array& weight = model.weights.at(dense.name + ".weight");
        weights_.resize(weight.values.size());
        for (int64_t index = 0, features = weight.shape[1]; index < std::ssize(weights_); ++index)
            weights_[index] = weight.values[index % units_ * features + index / units_];

        // The rest of the network, as a model whose input is the sums.
        rest_.weights.erase(dense.name + ".weight");
        rest_.schema.inputs.front() = {input.name, {units_}, ArrayInput()};
        *std::ranges::find(rest_.project.network, dense.name, &Layer::name) = {
            .name = dense.name, .type = "identity", .from = dense.from};
        Samples targets{rows.count};
        const std::vector<InputVariable> variables = input.variables();
        std::ranges::copy_if(rows.fields, std::back_inserter(targets.fields), [&](const Field& field) {
            return std::ranges::count(variables, field.name, &InputVariable::feed) == 0;
        });
        targets_ = repeated(targets, donors.size());
        device_.threads = 1;
    }

    bool isParallel() const override { return device_.type == DeviceType::Cpu; }

    Outcomes outcomesWith(std::optional<size_t> variable) const override {
        std::vector<float> shares(sums_.values.size());
        for (const auto& [row, feature, value] :
             variable ? std::span(terms_[*variable]) : std::span<const Term>()) {
            for (int64_t unit = 0; unit < units_; ++unit)
                shares[row * units_ + unit] += value * weights_[feature * units_ + unit];
        }
        const auto sumsOf = [&](int32_t index, std::span<float> out) {
            const int64_t own = index % count_ * units_, donor = donors_[index] * units_;
            for (int64_t unit = 0; unit < units_; ++unit)
                out[unit] = sums_.values[own + unit] + (shares[donor + unit] - shares[own + unit]);
        };
        Samples samples = targets_;
        samples.fields.push_back({rest_.schema.inputs.front().name, units_, Field::Decoder<float>(sumsOf)});
        return outcomesOf(rest_, samples, allRows(samples.count), device_);
    }

private:
    /// A feature that is not zero.
    struct Term {
        int32_t row, feature;
        float value;
    };

    void listTerms(const Model& model, const Samples& rows) {
        const InputSchema& input = model.schema.inputs.front();
        const std::vector<int32_t> variables = input.kind().variableOfFeatures(input);
        terms_.resize(input.variables().size());
        predictInRuns(model, rows, device_, input.name, [&](int32_t first, const Predictions& run) {
            const auto features = static_cast<int32_t>(elementCount(input.shape));
            for (int32_t row = 0; row < run.shape[0]; ++row) {
                for (int32_t feature = 0; feature < features; ++feature) {
                    if (const double value = run.values[int64_t{row} * features + feature]; value != 0)
                        terms_[variables[feature % variables.size()]].push_back(
                            {first + row, feature, static_cast<float>(value)});
                }
            }
        });
    }

    const Rows& donors_;
    Device device_;
    int64_t count_;
    Array sums_;
    int64_t units_;
    Model rest_;
    /// [features, units]
    std::vector<float> weights_;
    /// By variable.
    std::vector<std::vector<Term>> terms_;
    Samples targets_;
};

}  // namespace

std::unique_ptr<ShuffledColumns> shuffledInputs(const Model& model, const Samples& rows, const Rows& donors,
                                                const Device& device) {
    return std::make_unique<ShuffledInputs>(model, rows, donors, device);
}

std::unique_ptr<ShuffledColumns> shuffledSums(const Model& model, const Samples& rows, const Rows& donors,
                                              const Device& device) {
    const Layer* dense = firstDenseLayer(model);
    return dense != nullptr ? std::make_unique<ShuffledSums>(model, *dense, rows, donors, device) : nullptr;
}

}  // namespace espalier
