#include "core/model/prediction_files.h"

#include <algorithm>
#include <bit>

#include <fmt/ranges.h>

#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

/// With a `model`, each row's values are preceded by what its task decides from them.
std::string tableOf(const Predictions& array, const Samples& samples,
                    const std::vector<std::string>& headings, const Model* model = nullptr) {
    std::string text;
    for (const TextColumn& id : samples.ids) text += csvText(id.name) + ',';
    for (const std::string& heading : headings) text += csvText(heading) + ',';
    const bool hasProblems = !samples.unusable.empty();
    if (hasProblems) text += "problem,";
    text.back() = '\n';
    const size_t width = array.values.size() / samples.count;
    for (int32_t row = 0; row < samples.count; ++row) {
        const std::span values = std::span(array.values).subspan(row * width, width);
        for (const TextColumn& id : samples.ids) text += csvText(id[row]) + ',';
        if (const auto problem = samples.unusable.find(row); problem != samples.unusable.end()) {
            text += fmt::format("{}{}\n", std::string(headings.size(), ','), csvText(problem->second));
            continue;
        }
        if (model != nullptr) {
            for (const std::string& cell :
                 model->schema.task().decisionCells(values, model->schema.target, model->threshold))
                text += csvText(cell) + ',';
        }
        for (const double value : values)
            text +=
                array.needDoubles ? fmt::format("{},", value) : fmt::format("{},", static_cast<float>(value));
        if (!hasProblems) text.pop_back();
        text += '\n';
    }
    return text;
}

template <class Real>
std::string npyOf(const Shape& shape, const std::vector<Real>& values) {
    static_assert(std::endian::native == std::endian::little);
    std::string header = fmt::format("{{'descr': '<f{}', 'fortran_order': False, 'shape': ({},), }}",
                                     sizeof(Real), fmt::join(shape, ", "));
    constexpr size_t kPrefix = 10;
    header.append(63 - (kPrefix + header.size()) % 64, ' ') += '\n';
    std::string bytes = "\x93NUMPY\x01";
    bytes += {'\0', static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
    bytes += header;
    return bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Real));
}

}  // namespace

std::string predictionsCsv(const Predictions& predictions, const Samples& samples, const Model& model) {
    const int64_t width = std::ssize(predictions.values) / samples.count;
    return tableOf(predictions, samples, model.schema.task().predictionColumns(model.schema.target, width),
                   &model);
}

std::string valuesCsv(const Predictions& values, const Samples& samples, const std::string& name) {
    std::vector<std::string> headings(values.values.size() / samples.count);
    for (size_t index = 0; index < headings.size(); ++index)
        headings[index] = fmt::format("{}_{}", name, index);
    return tableOf(values, samples, headings);
}

std::string npyBytes(const Array& array) { return npyOf(array.shape, array.values); }

std::string npyOfPredictions(const Predictions& predictions) {
    return predictions.needDoubles ? npyOf(predictions.shape, predictions.values)
                                   : npyBytes(predictions.asFloats());
}

}  // namespace espalier
