#include "core/data/dataset.h"

#include <algorithm>

#include "core/data/files.h"
#include "core/data/idx_files.h"
#include "core/graph/random.h"
#include "core/layers/layer.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

Path testPathOf(const DataSpec& spec, const Source& source) {
    return spec.testPath.empty() ? source.ownTestSet() : spec.testPath;
}

/// Of a folder that has a test pair, that is what a finished model is shown.
Path heldOutPart(const DataSpec& spec, const Path& path) {
    const Path test = spec.kind == "images" ? findIdxFiles(path).testImages : Path();
    return test.empty() ? path : test;
}

void encodeAll(const DataSpec& spec, const Source& source, Dataset& dataset, const uint64_t* expected) {
    DataBinding& binding = dataset.binding;
    const Path testPath = testPathOf(spec, source);
    const auto test =
        testPath.empty() ? nullptr : openSource(spec, heldOutPart(spec, testPath), &binding.schema);
    binding.fingerprint = test ? mix(source.fingerprint(), test->fingerprint()) : source.fingerprint();
    if (expected != nullptr && binding.fingerprint != *expected) {
        throw Error("the data in {}{} has changed since this run began. Restore it, or train a new run.",
                    named(spec.path), spec.testPath.empty() ? "" : " or " + named(spec.testPath));
    }
    dataset.samples = source.encode(binding.schema, binding.schema.target.used);
    if (!test) return;
    dataset.ownTest = test->encode(binding.schema, binding.schema.target.used);
    dataset.ownTestRows = dataset.ownTest->labelledRows();
}

void reportUnscoredClasses(Dataset& dataset) {
    const std::vector<std::string>& classes = dataset.binding.schema.target.classes;
    const Rows& validation = dataset.binding.split.validation;
    if (classes.empty() || validation.empty()) return;
    const Field& target = *std::ranges::find(dataset.samples.fields, kTargetField, &Field::name);
    std::vector<bool> scored(classes.size());
    for (const int32_t row : validation) scored[std::get<Field::Indices>(target.values)[row]] = true;
    std::vector<std::string> unscored;
    for (size_t code = 0; code < classes.size(); ++code) {
        if (!scored[code]) unscored.push_back(classes[code]);
    }
    if (unscored.empty()) return;
    dataset.summary.problems.push_back(
        {Problem::Severity::Warning,
         fmt::format("There are too few samples of {} to hold any out, so validation does not score them.",
                     listed(unscored))});
}

}  // namespace

std::unique_ptr<Source> openSource(const DataSpec& spec, const Path& path, const Schema* known) {
    if (spec.kind == "random") return openRandom(spec);
    if (path.empty()) throw Error("data: there is no path. Add one that leads to the data.");
    if (spec.kind == "sparse") return openLibsvm(spec, path);
    if (spec.kind == "chess") return openChess(spec, path);
    return spec.kind == "table" ? openTable(spec, path, known) : openIdx(spec, path);
}

Dataset loadDataset(const DataSpec& spec) {
    const std::unique_ptr<Source> source = openSource(spec, spec.path);
    Study study = source->study();
    Dataset dataset{std::move(study.summary)};
    try {
        dataset.binding.split =
            makeSplit(study.hints, spec.splitOptions(), !testPathOf(spec, *source).empty());
        dataset.binding.schema = source->fit(dataset.binding.split.training);
        encodeAll(spec, *source, dataset, nullptr);
    } catch (const Error& error) {
        throw UnusableData(error.what(), dataset.summary);
    }
    reportUnscoredClasses(dataset);
    if (dataset.ownTest)
        std::ranges::copy(dataset.ownTest->notes, std::back_inserter(dataset.summary.problems));
    return dataset;
}

Dataset reloadDataset(const DataSpec& spec, const DataBinding& binding) {
    Dataset dataset{.binding = binding};
    encodeAll(spec, *openSource(spec, spec.path), dataset, &binding.fingerprint);
    for (const Rows* part : {&binding.split.training, &binding.split.validation, &binding.split.test}) {
        const int32_t run = part == &binding.split.training ? binding.split.run : 1;
        if (std::ranges::any_of(*part,
                                [&](int32_t row) { return row < 0 || row > dataset.samples.count - run; })) {
            throw Error("the checkpoint's split names rows that the data does not have. It is damaged.");
        }
    }
    return dataset;
}

Samples loadSamples(const DataSpec& spec, const Schema& schema, const Path& path, bool withTarget) {
    if (spec.kind == "random") throw Error("this model was trained on random data, so it can read no file.");
    const Path part = heldOutPart(spec, path);
    Samples samples = openSource(spec, part, &schema)->encode(schema, withTarget && schema.target.used);
    if (part != path) {
        samples.notes.push_back({Problem::Severity::Note,
                                 fmt::format("Read the folder's test images, {}.", named(part.filename()))});
    }
    return samples;
}

}  // namespace espalier
