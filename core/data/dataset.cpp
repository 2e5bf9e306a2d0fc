#include "core/data/dataset.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/audit.h"
#include "core/data/data_kind.h"
#include "core/data/io/files.h"
#include "core/data/table/exclusions.h"
#include "core/data/table/table_encoding.h"

namespace espalier {
namespace {

Path heldOutPart(const DataSpec& spec, const Path& path) {
    const DataKind& kind = dataKind(spec);
    return kind.testPart != nullptr ? kind.testPart(path) : path;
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
            test = openSource({.spec = reading.spec,
                               .path = heldOutPart(reading.spec, testPath),
                               .known = &schema,
                               .onProgress = reading.onProgress,
                               .isOwn = false,
                               .asInVersion2 = reading.asInVersion2});
    }

    uint64_t fingerprint(uint64_t (Source::*of)() const) const {
        return test ? mix(std::invoke(of, *main), std::invoke(of, *test)) : std::invoke(of, *main);
    }

    void encode(Dataset& dataset) const {
        const Schema& schema = dataset.binding.schema;
        dataset.samples = main->encode(schema, schema.target.isRead());
        dataset.summary.table = main->table();
        if (!test) return;
        dataset.ownTest = test->encode(schema, schema.target.isRead());
        keepTestPart(*test, *dataset.ownTest);
        dataset.ownTestRows = dataset.ownTest->labelledRows();
        dataset.ownTestTable = test->table();
    }

    Reading reading;
    std::unique_ptr<Source> main, test;
    Path testPath;
};

void followOwnSplit(const Table* table, SplitHints& hints) {
    if (table == nullptr || table->parts.empty()) return;
    for (const int32_t row : hints.rows) hints.parts.push_back(table->parts[row]);
}

/// Each sample goes to the part that held it. Of equal ones, the first goes where the first was, and so on.
Split remainingSplit(const Split& before, const SampleRoster& roster, Samples& samples) {
    std::vector<std::pair<int32_t, Part>> members;
    for (const auto& [part, rows] : {std::pair{Part::Training, &before.training},
                                     {Part::Validation, &before.validation},
                                     {Part::Test, &before.test}}) {
        for (const int32_t row : *rows) members.emplace_back(row, part);
    }
    std::ranges::sort(members, std::greater());
    std::unordered_map<uint64_t, std::vector<std::pair<int32_t, Part>>> byKey;
    for (const auto& member : members) byKey[roster.keys[member.first]].push_back(member);
    Split now;
    samples.groups.assign(roster.groups.empty() ? 0 : samples.count, -1);
    for (const int32_t row : samples.labelledRows()) {
        const auto found = byKey.find(samples.contentKeys[row]);
        if (found == byKey.end() || found->second.empty()) continue;
        const auto [oldRow, part] = found->second.back();
        found->second.pop_back();
        (part == Part::Training ? now.training
         : part == Part::Test   ? now.test
                                : now.validation)
            .push_back(row);
        if (!roster.groups.empty()) samples.groups[row] = roster.groups[oldRow];
    }
    return now;
}

/// None if its content is not what the run had.
std::optional<Dataset> reloadUnchanged(Reading reading, const DataBinding& binding) {
    Dataset dataset{.binding = binding};
    reading.known = &binding.schema;
    Sources sources(std::move(reading));
    sources.openTest(binding.schema);
    if (sources.fingerprint(&Source::fingerprint) != binding.fingerprint &&
        (binding.roster || sources.fingerprint(&Source::firstFingerprint) != binding.fingerprint))
        return std::nullopt;
    sources.encode(dataset);
    for (const Rows* part : {&binding.split.training, &binding.split.validation, &binding.split.test}) {
        const int32_t run = part == &binding.split.training ? binding.split.run : 1;
        if (std::ranges::any_of(*part,
                                [&](int32_t row) { return row < 0 || row > dataset.samples.count - run; }))
            throw Error("the checkpoint's split names rows that the data does not have. It is damaged.");
    }
    if (binding.roster) dataset.samples.groups = binding.roster->groups;
    return dataset;
}

/// None if too little is left.
std::optional<Dataset> reloadChanged(Reading reading, const DataBinding& binding) {
    Dataset dataset{.binding = binding};
    reading.known = &binding.schema;
    reading.skipsStrangeRows = true;
    Sources sources(std::move(reading));
    sources.openTest(binding.schema);
    sources.encode(dataset);
    const Split &before = binding.split,
                &now = dataset.binding.split = remainingSplit(before, *binding.roster, dataset.samples);
    if (now.training.empty() || (now.validation.empty() && now.test.empty() && !before.validation.empty()))
        return std::nullopt;
    dataset.change = fmt::format(
        "The data has changed since this run began. It is judged on those of its samples that remain: {} of "
        "{} for validation{}.",
        now.validation.size(), before.validation.size(),
        dataset.ownTest ? ", and the test set as it is now"
                        : fmt::format(", and {} of {} for the test", now.test.size(), before.test.size()));
    return dataset;
}

/// Settings that this kind of data would pass over.
void checkSettingsApply(const DataSpec& spec, Dataset& dataset) {
    DataSummary& summary = dataset.summary;
    const auto severity = spec.version > 1 ? Problem::Severity::Error : Problem::Severity::Warning;
    if (!spec.group.empty() && summary.group.empty() &&
        dataset.binding.schema.inputs.front().traits().window == 0)
        summary.report(severity,
                       "data.split.group: this data has no columns or file names to group by. Leave it out.");
    if (!spec.sheet.empty() && summary.sheet.empty())
        summary.report(severity, "data.sheet: this data is no workbook. Leave it out.");
    if (!spec.augment.empty() && !dataset.binding.schema.hasPictures() && !spec.format().hasRecordings)
        summary.report(severity,
                       "data.augment: only pictures and recordings can be augmented. Leave it out.");
    for (const auto& [name, value] : spec.augment) {
        if (!canAugment(spec, name))
            summary.report(severity, "data.augment: {} does not apply to this kind of data. Leave it out.",
                           name);
    }
    if (!spec.labels.empty() && !summary.labelColumn && !dataset.samples.scenes)
        summary.report(severity, "data.labels: only pictures can be labelled in the project. Leave it out.");
    const std::set<std::string> merged = mergedIn(dataset);
    for (const auto& [label, into] : spec.merge) {
        if (!merged.contains(label))
            summary.report(Problem::Severity::Warning,
                           "data.merge names {}, which no sample has as its label.", inQuotes(label));
    }
}

}  // namespace

Dataset loadDataset(const DataSpec& spec, const OnProgress& onProgress, UnnamedTarget unnamed) {
    Sources sources({.spec = spec,
                     .path = spec.path,
                     .onProgress = onProgress,
                     .guessesTarget = unnamed == UnnamedTarget::Likeliest});
    Study study = sources.main->study();
    Dataset dataset{std::move(study.summary)};
    DataSummary& summary = dataset.summary;
    DataBinding& binding = dataset.binding;
    summary.table = sources.main->table();
    if (summary.table && !spec.exclude.empty()) {
        summary.excludedRows = excludedRows(*summary.table, spec);
        summary.exclude = markedExclusions(*summary.table, spec);
    }
    summary.ordered = study.hints.ordered;
    dataset.repeatsAreCopies = study.repeatsAreCopies;
    summary.leftOut =
        summary.samples - std::ssize(study.hints.rows) * study.hints.run - std::ssize(study.hints.spare);
    if (const Problem* error = firstError(summary.problems))
        throw UnusableData(named(spec.path) + ": " + error->message, summary);
    try {
        if (onProgress) onProgress(1);
        followOwnSplit(summary.table.get(), study.hints);
        if (study.hints.identities.empty() && !study.hints.together.empty())
            study.hints.identities = study.hints.together.front();
        Division division = divide(std::exchange(study.hints, {}), spec, !sources.testPath.empty());
        binding.split = std::move(division.split);
        if (division.isDealtAnew)
            summary.report(
                Problem::Severity::Warning,
                "Samples that were on different sides of the split are now copies or of one group, so the "
                "split is dealt anew. Scores cannot be compared with those of earlier runs.");
        const auto heldOut = [&] {
            return std::ssize(binding.split.validation) + std::ssize(binding.split.test);
        };
        if (const int64_t before = heldOut(); spec.version > 1) {
            sources.main->dropHeldOutCopies(binding.split);
            if (heldOut() < before)
                summary.report(Problem::Severity::Note, "Not scored, as another part has them too: {}.",
                               counted(before - heldOut(), "held-out sample"));
        }
        summary.pinned = std::move(division.pinned);
        binding.schema = sources.main->fit(binding.split.training);
        sources.openTest(binding.schema);
        binding.fingerprint = sources.fingerprint(&Source::fingerprint);
        if (onProgress) onProgress(1);
        sources.encode(dataset);
        Samples& samples = dataset.samples;
        samples.groups = std::move(division.groups);
        if (!samples.groups.empty()) samples.groups.resize(samples.count, -1);
        if (!samples.contentKeys.empty())
            binding.roster =
                std::make_shared<SampleRoster>(SampleRoster{samples.contentKeys, samples.groups});
    } catch (const Error& failure) {
        throw UnusableData(failure.what(), summary);
    }
    checkSettingsApply(spec, dataset);
    if (const Problem* error = firstError(summary.problems)) throw UnusableData(error->message, summary);
    audit(dataset, study, *sources.main, sources.test.get());
    if (binding.schema.hasText())
        std::ranges::copy(dataset.samples.notes, std::back_inserter(summary.problems));
    if (dataset.ownTest) std::ranges::copy(dataset.ownTest->notes, std::back_inserter(summary.problems));
    return dataset;
}

Dataset reloadDataset(const DataSpec& spec, const DataBinding& binding, IfChanged ifChanged,
                      const OnProgress& onProgress) {
    const Reading reading{
        .spec = spec, .path = spec.path, .onProgress = onProgress, .asInVersion2 = !binding.roster};
    std::optional<Dataset> dataset = reloadUnchanged(reading, binding);
    if (!dataset && ifChanged == IfChanged::Follow && binding.roster)
        dataset = reloadChanged(reading, binding);
    if (dataset) return std::move(*dataset);
    throw Error("the data in {}{} has changed since this run began. Restore it, or train a new run.",
                named(spec.path), spec.testPath.empty() ? "" : " or " + named(spec.testPath));
}

std::set<std::string> mergedIn(const Dataset& dataset) {
    std::set<std::string> merged = dataset.samples.merged;
    merged.insert(dataset.testSamples().merged.begin(), dataset.testSamples().merged.end());
    return merged;
}

void requireMerged(const Names& labels, const std::set<std::string>& merged) {
    for (const std::string& label : labels) {
        if (!merged.contains(label))
            throw Error("no sample has the label {}, so it cannot be merged. Check its spelling.",
                        inQuotes(label));
    }
}

OtherData loadOtherData(const DataSpec& spec, const Schema& schema, const Path& path, bool withTarget,
                        const OnProgress& onProgress) {
    if (const auto read = dataKind(spec).readSamples) return {read(schema, path, withTarget)};
    if (spec.kind != arraysKind().type && (endingOf(path) == ".npy" || endingOf(path) == ".npz"))
        throw Error(
            "{} holds arrays, but the model was trained on data of the kind {}. Give it data of that kind.",
            named(path), spec.kind);
    const Path part = heldOutPart(spec, path);
    const std::unique_ptr<Source> source = openSource({spec, part, &schema, onProgress, false, withTarget});
    Samples samples = source->encode(schema, withTarget && schema.target.isRead());
    if (part != path)
        samples.notes.push_back({Problem::Severity::Note,
                                 fmt::format("Read the folder's test images, {}.", named(part.filename()))});
    if (withTarget && keepTestPart(*source, samples))
        samples.notes.push_back({Problem::Severity::Note, "Only the data's own test part is scored."});
    return {std::move(samples), source->table()};
}

Samples typedSample(const DataSpec& spec, const Schema& schema, const std::vector<std::string>& cells) {
    Table table{.naming = Table::Naming::Line, .lines = {1}};
    for (const ColumnSchema& column : schema.inputs.front().columns()) {
        const std::string& cell = cells.at(table.columns.size());
        table.columns.emplace_back().name = column.name;
        table.columns.back().append(cell);
    }
    return encodeTable(table, {spec, {}, &schema, {}, false, false}, schema, false);
}

}  // namespace espalier
