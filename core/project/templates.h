// Ready-made networks, with training settings, that fit themselves to the data.
#pragma once

#include "core/project/project.h"
#include "core/project/schema.h"

namespace espalier {

/// What a template may go by.
struct DataOutline {
    const Schema& schema;
    int64_t trainingSamples;

    const Shape& inputShape() const { return schema.inputs.front().shape; }
    InputTraits traits() const { return schema.inputs.front().traits(); }
};

/// From this many categories or sparse features on, a template's first layer gets the optimiser row_adamax.
constexpr int64_t kManySparseFeatures = 5000;

struct Template {
    std::string type;
    /// For the gallery.
    std::string title;
    std::string help;
    bool (*suits)(const DataOutline&);
    void (*build)(Project&, const DataOutline&);

    /// Whether it suits the samples, and the data has any target that it needs.
    bool fits(const DataOutline& data) const;
};

const std::vector<Template>& templateCatalogue();

/// False for the templates that read only their input.
inline bool learnsTarget(std::string_view name) {
    return !name.ends_with("autoencoder") && name != "anomaly_detector";
}

/// Whether "tabular" is worth its time beside "mlp". It is not for few rows, or for very many columns.
bool hasChoiceOfEffort(const DataOutline& data);

/// The learning rate of a linear model over 1,500 steps. Each weight moves by about the rate in a step, and
/// all their moves add up in the output.
double linearRate(int64_t inputs);

/// The linear path of the template "forecaster" alone, with its loss.
Diagram linearForecaster(const Schema& schema);

/// Replaces the project's network and training settings. With no name, it chooses one.
void applyTemplate(Project& project, const DataOutline& data, std::string_view name = {});

}  // namespace espalier
