#include "core/data/dataset.h"

#include <algorithm>

#include "core/data/audit.h"
#include "core/data/files.h"
#include "core/data/images/idx_files.h"
#include "core/data/plain_arrays.h"
#include "core/data/table/table_encoding.h"
#include "core/graph/random.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

/// Of an IDX folder that has a test pair, that is what a finished model is shown.
Path heldOutPart(const DataSpec& spec, const Path& path) {
    const Path test = spec.kind == "images" && holdsIdx(path) ? findIdxFiles(path).testImages : Path();
    return test.empty() ? path : test;
}

/// Keeps only the test rows of data that brings its own split, and says whether it has any.
bool keepTestPart(const Source& source, Samples& samples) {
    const std::shared_ptr<const Table> table = source.table();
    if (!table || std::ranges::count(table->parts, Part::Test) == 0) return false;
    samples.labelled = samples.labelledRows();
    std::erase_if(*samples.labelled, [&](int32_t row) { return table->parts[row] != Part::Test; });
    return true;
}

/// The project's data, and its separate test set if it has one.
struct Sources {
    explicit Sources(Reading given) : reading(std::move(given)), main(openSource(reading)) {
        testPath = reading.spec.testPath.empty() ? main->ownTestSet() : reading.spec.testPath;
    }

    void openTest(const Schema& schema) {
        if (!testPath.empty())
            test = openSource(
                {reading.spec, heldOutPart(reading.spec, testPath), &schema, reading.onProgress, false});
    }

    uint64_t fingerprint(uint64_t (Source::*of)() const) const {
        return test ? mix(std::invoke(of, *main), std::invoke(of, *test)) : std::invoke(of, *main);
    }

    void encode(Dataset& dataset) const {
        const Schema& schema = dataset.binding.schema;
        dataset.samples = main->encode(schema, schema.target.used);
        if (!test) return;
        dataset.ownTest = test->encode(schema, schema.target.used);
        keepTestPart(*test, *dataset.ownTest);
        dataset.ownTestRows = dataset.ownTest->labelledRows();
    }

    Reading reading;
    std::unique_ptr<Source> main, test;
    Path testPath;
};

void followOwnSplit(const Table* table, SplitHints& hints) {
    if (table == nullptr || table->parts.empty()) return;
    for (const int32_t row : hints.rows) hints.parts.push_back(table->parts[row]);
}

}  // namespace

std::unique_ptr<Source> openSource(const Reading& reading) {
    const std::string& kind = reading.spec.kind;
    if (kind == "random") return openRandom(reading.spec);
    if (kind == "toy" && reading.path.empty()) return openToy(reading);
    if (reading.path.empty()) throw Error("data: there is no path. Add one that leads to the data.");
    if (kind == "sparse") return openLibsvm(reading.spec, reading.path);
    if (kind == "chess") return openChess(reading.spec, reading.path);
    if (kind == "arrays") return openArrays(reading);
    if (kind == "images") return holdsIdx(reading.path) ? openIdx(reading) : openPictures(reading);
    return openTable(reading);
}

Dataset loadDataset(const DataSpec& spec, const OnProgress& onProgress) {
    Sources sources({spec, spec.path, nullptr, onProgress});
    Study study = sources.main->study();
    Dataset dataset{std::move(study.summary)};
    DataSummary& summary = dataset.summary;
    DataBinding& binding = dataset.binding;
    summary.table = sources.main->table();
    summary.leftOut =
        summary.samples - std::ssize(study.hints.rows) * study.hints.run - std::ssize(study.hints.spare);
    if (const Problem* error = firstError(summary.problems))
        throw UnusableData(named(spec.path) + ": " + error->message, summary);
    try {
        if (onProgress) onProgress(1);
        followOwnSplit(summary.table.get(), study.hints);
        binding.split = makeSplit(std::exchange(study.hints, {}), spec.splitOptions(),
                                  !sources.testPath.empty(), spec.fold);
        binding.schema = sources.main->fit(binding.split.training);
        sources.openTest(binding.schema);
        binding.fingerprint = sources.fingerprint(&Source::fingerprint);
        if (onProgress) onProgress(1);
        sources.encode(dataset);
    } catch (const Error& failure) {
        throw UnusableData(failure.what(), summary);
    }
    audit(dataset, study, sources.test ? sources.test->table().get() : nullptr);
    if (dataset.ownTest) std::ranges::copy(dataset.ownTest->notes, std::back_inserter(summary.problems));
    return dataset;
}

Dataset reloadDataset(const DataSpec& spec, const DataBinding& binding, const OnProgress& onProgress) {
    Dataset dataset{.binding = binding};
    Sources sources({spec, spec.path, &dataset.binding.schema, onProgress});
    sources.openTest(dataset.binding.schema);
    if (sources.fingerprint(&Source::fingerprint) != binding.fingerprint &&
        sources.fingerprint(&Source::firstFingerprint) != binding.fingerprint) {
        throw Error("the data in {}{} has changed since this run began. Restore it, or train a new run.",
                    named(spec.path), spec.testPath.empty() ? "" : " or " + named(spec.testPath));
    }
    sources.encode(dataset);
    for (const Rows* part : {&binding.split.training, &binding.split.validation, &binding.split.test}) {
        const int32_t run = part == &binding.split.training ? binding.split.run : 1;
        if (std::ranges::any_of(*part,
                                [&](int32_t row) { return row < 0 || row > dataset.samples.count - run; }))
            throw Error("the checkpoint's split names rows that the data does not have. It is damaged.");
    }
    return dataset;
}

Samples loadSamples(const DataSpec& spec, const Schema& schema, const Path& path, bool withTarget) {
    if (spec.kind == "random" && withTarget)
        throw Error("this model has no target to be scored against. Use predict.");
    if (spec.kind == "random") return readPlainArrays(schema, path);
    const Path part = heldOutPart(spec, path);
    const std::unique_ptr<Source> source = openSource({spec, part, &schema, {}, false, withTarget});
    Samples samples = source->encode(schema, withTarget && schema.target.used);
    if (part != path)
        samples.notes.push_back({Problem::Severity::Note,
                                 fmt::format("Read the folder's test images, {}.", named(part.filename()))});
    if (withTarget && keepTestPart(*source, samples))
        samples.notes.push_back({Problem::Severity::Note, "Only the data's own test part is scored."});
    return samples;
}

Samples typedSample(const DataSpec& spec, const Schema& schema, const std::vector<std::string>& cells) {
    Table table{.naming = Table::Naming::Line, .lines = {1}};
    for (const ColumnSchema& column : schema.inputs.front().columns) {
        const std::string& cell = cells.at(table.columns.size());
        table.columns.emplace_back().name = column.name;
        table.columns.back().append(cell);
    }
    return encodeTable(table, {spec, {}, &schema, {}, false, false}, schema, false);
}

}  // namespace espalier
