// Recordings as a source of samples.
#include <algorithm>

#include "core/base/moments.h"
#include "core/data/data_kind.h"
#include "core/data/io/files.h"
#include "core/data/labelled_source.h"
#include "core/data/recordings/long_table.h"
#include "core/data/recordings/recording_files.h"
#include "core/data/recordings/ts_file.h"
#include "core/data/table/table_encoding.h"
#include "core/data/table/targets.h"

namespace espalier {
namespace {

bool isLongTable(const DataSpec& spec) {
    return !spec.options().word("recording").empty() || spec.options().integer("cut") > 0;
}

Recordings readRecordings(const Reading& reading) {
    if (const Path file = trainingTsFile(reading.path); !file.empty()) return readTsFile(file);
    return isLongTable(reading.spec) && (reading.isOwn || !std::filesystem::is_directory(reading.path) ||
                                         reading.spec.options().integer("cut") > 0 ||
                                         std::filesystem::is_directory(reading.spec.path))
               ? readLongTable(reading)
               : readRecordingFiles(reading);
}

class RecordingSource : public LabelledSource {
public:
    RecordingSource(Recordings read, const Reading& reading) : LabelledSource(reading) {
        *table_ = std::exchange(read.labels, {});
        targetColumns_ = read.targets;
        whyUnlabelled_ = fmt::format("{} has recordings but no labels. Put them in a folder for each class, "
                                     "or choose the task anomaly.",
                                     named(reading.path));
        const bool saysClasses = !read.targets.empty() && !trainingTsFile(reading.path).empty() &&
                                 table_->columns[read.targets.front()].name == "class";
        if (table_->naming == Table::Naming::File || saysClasses) takeLabelsAsClasses();
        for (int32_t row = 0; row < read.count(); ++row) {
            const std::span steps = read.stepsOf(row);
            table_->contents.push_back(
                hashBytes({reinterpret_cast<const char*>(steps.data()), steps.size_bytes()}));
        }
        recordings_ = std::make_shared<const Recordings>(std::move(read));
    }

    Study study() override {
        Integers lengths;
        for (int32_t row = 0; row < recordings_->count(); ++row)
            lengths.push_back(recordings_->lengthOf(row));
        std::ranges::sort(lengths);
        mostSteps_ = reading_.spec.options().word("length") == "auto"
                         ? suitableLength(lengths)
                         : reading_.spec.options().integer("length");
        const Rows fitting = rowsWithin(mostSteps_);
        Study study = studyLabels(fitting, [&](int32_t row) { return table_->contents[row]; });
        DataSummary& summary = study.summary;
        summary.labelColumn.reset();
        summary.found["length"] = mostSteps_;
        if (!isLongTable(reading_.spec)) summary.targets.clear();
        summary.report(
            Problem::Severity::Note,
            "The recordings have {} steps of {}. The model will take up to {} steps.",
            lengths.front() == lengths.back() ? std::to_string(lengths.back())
                                              : fmt::format("{} to {}", lengths.front(), lengths.back()),
            recordings_->channels.size() > 8 ? counted(std::ssize(recordings_->channels), "channel")
                                             : listed(recordings_->channels),
            mostSteps_);
        if (const std::string lost = tooLongText(mostSteps_); !lost.empty())
            summary.report(Problem::Severity::Warning, "{}", lost);
        if (const std::string remark = remarkOnPaces(usualPace()); !remark.empty())
            summary.report(Problem::Severity::Warning, "{}", remark);
        if (recordings_->group) {
            groupBy(table_->columns[*recordings_->group], study);
        } else if (!reading_.spec.group.empty()) {
            summary.report(
                Problem::Severity::Error,
                "data.split.group: {} is no column, and as a pattern it does not match each file's name.",
                inQuotes(reading_.spec.group));
        }
        if (recordings_->areInTime && firstError(summary.problems) == nullptr) holdOutTheLatest(study);
        return study;
    }

    Schema fit(const Rows& training) const override {
        SequenceInput input;
        input.pace = usualPace();
        const auto width = std::ssize(recordings_->channels);
        std::vector<RunningMoments> running(width);
        for (const int32_t row : someOf(training, 5000)) {
            for (int64_t index = 0; const float value : recordings_->stepsOf(row))
                running[index++ % width].add(value);
        }
        // Channels of about one size are mostly in one unit, and then which of them move most tells
        // something.
        double least = HUGE_VAL, squares = 0;
        for (const RunningMoments& channel : running) {
            least = std::min(least, channel.moments().deviation);
            squares += std::pow(channel.moments().deviation, 2) / static_cast<double>(width);
        }
        const bool sharesScale = std::sqrt(squares) < 6 * least && reading_.spec.task() != &anomalyTask();
        for (int64_t index = 0; index < width; ++index) {
            const double mean = running[index].moments().mean,
                         deviation = sharesScale ? std::sqrt(squares) : running[index].moments().deviation;
            ColumnSchema& channel =
                input.channels.emplace_back(ColumnSchema{.name = recordings_->channels[index]});
            if (reading_.spec.options().word("scaling") == "none") {
                channel.fill = mean;
            } else {
                channel.origin = static_cast<float>(mean);
                channel.scale = deviation > 1e-35 ? 1 / deviation : 0;
            }
        }
        return withLabelsFitted({kMainInput, {mostSteps_, width}, input}, training);
    }

    Samples encode(const Schema& schema, bool withTarget) override {
        const InputSchema& input = schema.inputs.front();
        if (input.shape[1] != std::ssize(recordings_->channels))
            throw Error("the recordings in {} have {}, but the model takes {}.", named(reading_.path),
                        counted(std::ssize(recordings_->channels), "channel"), input.shape[1]);
        const int64_t most = input.shape[0];
        Samples samples{.count = recordings_->count(), .contentKeys = table_->contents};
        Field::Indices lengths;
        for (int32_t row = 0; row < samples.count; ++row) {
            const int64_t length = recordings_->lengthOf(row);
            lengths.push_back(static_cast<int32_t>(std::clamp<int64_t>(length, 1, most)));
            if (length == 0) samples.unusable[row] = "it is empty";
            for (size_t channel = 0; !withTarget && length > 0 && channel < recordings_->channels.size();
                 ++channel) {
                if (isBlank(row, channel))
                    samples.unusable[row] =
                        fmt::format("it has no value of {}", inQuotes(recordings_->channels[channel]));
            }
            if (length > most)
                samples.unusable[row] =
                    fmt::format("it has {} steps, and the model takes up to {}", length, most);
        }
        samples.fields.push_back(
            {input.name, elementCount(input.shape),
             Field::Decoder<float>([all = recordings_](int32_t row, std::span<float> out) {
                 const std::span steps = all->stepsOf(row);
                 std::fill(std::copy_n(steps.begin(), std::min(steps.size(), out.size()), out.begin()),
                           out.end(), 0.F);
             })});
        samples.fields.push_back({SequenceInput::lengthFeed(input), 1, std::move(lengths)});
        for (size_t index = 0; index < table_->columns.size(); ++index) {
            if (index == 0 || table_->columns[index].name == "first_row")
                samples.ids.push_back(textOf(table_->columns[index]));
        }
        if (const std::string lost = tooLongText(most); !lost.empty())
            samples.notes.push_back({Problem::Severity::Warning, lost});
        if (const std::string remark = remarkOnPaces(input.as<SequenceInput>().pace);
            !reading_.isOwn && !remark.empty())
            samples.notes.push_back({Problem::Severity::Warning, remark});
        if (withTarget) encodeLabels(schema, rowsWithin(most), samples);
        return samples;
    }

    uint64_t fingerprint() const override {
        return std::accumulate(table_->contents.begin(), table_->contents.end(), table_->hash(),
                               [](uint64_t hash, uint64_t key) { return mix(hash, key); });
    }
    Path ownTestSet() const override { return testTsFile(trainingTsFile(reading_.path)); }

private:
    /// Where lengths differ, later recordings may be somewhat longer. Each is padded to this length, so one
    /// that is far longer than all the rest does not count.
    int64_t suitableLength(const Integers& sorted) const {
        if (const int64_t cut = reading_.spec.options().integer("cut"); cut > 0) return cut;
        const int64_t longest =
            std::ranges::upper_bound(sorted, 4 * std::max<int64_t>(1, sorted[sorted.size() * 99 / 100]))[-1];
        return std::clamp<int64_t>(sorted.front() == longest ? longest : longest + divideUp(longest, 4), 1,
                                   Recordings::kMostSteps);
    }

    bool isBlank(int32_t row, size_t channel) const {
        const std::span steps = recordings_->stepsOf(row);
        while (channel < steps.size() && std::isnan(steps[channel])) channel += recordings_->channels.size();
        return channel >= steps.size();
    }

    double usualPace() const {
        Numbers paces = recordings_->paces;
        std::ranges::sort(paces);
        return paces.empty() ? 0 : paces[paces.size() / 2];
    }

    std::string remarkOnPaces(double usual) const {
        const auto differs = [&](double pace) { return pace > 1.25 * usual || pace < usual / 1.25; };
        const auto other = std::ranges::find_if(recordings_->paces, differs);
        if (usual <= 0 || other == recordings_->paces.end()) return {};
        return fmt::format("In {}, the time from step to step is not the model's: {} times as long, for one. "
                           "The model goes by steps, so save all at one rate.",
                           counted(std::ranges::count_if(recordings_->paces, differs), "recording"),
                           figureText(*other / usual, 3));
    }

    Rows rowsWithin(int64_t most) const {
        Rows rows = allRows(recordings_->count());
        std::erase_if(rows, [&](int32_t row) {
            return recordings_->lengthOf(row) == 0 || recordings_->lengthOf(row) > most;
        });
        return rows;
    }

    std::string tooLongText(int64_t most) const {
        Rows rows = allRows(recordings_->count());
        std::erase_if(rows, [&](int32_t row) {
            return recordings_->lengthOf(row) > 0 && recordings_->lengthOf(row) <= most;
        });
        return rows.empty() ? ""
                            : fmt::format("Left out, as they are empty or longer than {}: {} ({}). To take "
                                          "longer ones, train with a larger data.length.",
                                          counted(most, "step"), counted(std::ssize(rows), "recording"),
                                          table_->namesOf(rows));
    }

    /// Of each class, since a log may have one after another. Neighbouring pieces are near-copies.
    void holdOutTheLatest(Study& study) const {
        SplitHints& hints = study.hints;
        const Settings split = reading_.spec.splitOptions();
        const double test = reading_.spec.testPath.empty() ? split.number("test") : 0,
                     heldOut = test + split.number("validation");
        const bool byClass = study.summary.found.contains("task") &&
                             study.summary.found.at("task") == Value(classificationTask().name());
        std::map<int32_t, double> sizes, seen;
        for (size_t index = 0; index < hints.rows.size(); ++index) ++sizes[byClass ? hints.strata[index] : 0];
        for (size_t index = 0; index < hints.rows.size(); ++index) {
            const int32_t stratum = byClass ? hints.strata[index] : 0;
            const double later = 1 - (++seen[stratum] - 0.5) / sizes[stratum];
            hints.parts.push_back(later < test      ? Part::Test
                                  : later < heldOut ? Part::Validation
                                                    : Part::Training);
        }
        study.summary.report(Problem::Severity::Note,
                             "The last samples{} are held out, as neighbours in time are alike.",
                             byClass ? " of each class" : "");
    }

    std::shared_ptr<const Recordings> recordings_;
    int64_t mostSteps_ = 0;
};

}  // namespace

DataKind recordingsKind() {
    return {.type = "recordings",
            .recognise =
                [](const Path& path, std::string_view /*templateName*/) {
                    const bool suits = std::filesystem::is_directory(path)
                                           ? !trainingTsFile(path).empty() || holdsRecordingFolders(path)
                                           : isTsFile(path);
                    return suits ? std::optional(DataSpec{.kind = "recordings", .path = path}) : std::nullopt;
                },
            .open = [](const Reading& reading) -> std::unique_ptr<Source> {
                return std::make_unique<RecordingSource>(readRecordings(reading), reading);
            },
            .files =
                [](const DataSpec& /*spec*/, const Path& path) {
                    const Path file = trainingTsFile(path);
                    std::vector<Path> files = !file.empty() ? std::vector{file, testTsFile(file)}
                                              : std::filesystem::is_directory(path) ? recordingFilesIn(path)
                                                                                    : std::vector{path};
                    std::erase(files, Path());
                    return files;
                },
            .testPart =
                [](const Path& path) {
                    const Path test =
                        std::filesystem::is_directory(path) ? testTsFile(trainingTsFile(path)) : Path();
                    return test.empty() ? path : test;
                },
            .hasNamedColumns = isLongTable};
}

DataSpec asRecordings(const DataSpec& table) {
    if (table.format().hasRecordings) return table;
    return {.kind = "recordings",
            .path = table.path,
            .testPath = table.testPath,
            .targets = table.targets,
            .sheet = table.sheet,
            .merge = table.merge,
            .encoding = table.encoding,
            .missing = table.missing};
}

DataSpec asRows(const DataSpec& recordings) {
    DataSpec table = specForRows("table", recordings.path, {});
    std::tie(table.testPath, table.targets, table.sheet, table.encoding, table.missing) = std::tie(
        recordings.testPath, recordings.targets, recordings.sheet, recordings.encoding, recordings.missing);
    return table;
}

}  // namespace espalier
