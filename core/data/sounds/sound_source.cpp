#include "core/data/sounds/sound_source.h"

#include <algorithm>
#include <atomic>

#include "core/base/parallel.h"
#include "core/data/data_kind.h"
#include "core/data/io/files.h"
#include "core/data/labelled_source.h"
#include "core/data/sounds/events.h"
#include "core/data/sounds/sound_list.h"
#include "core/data/table/table_encoding.h"

namespace espalier {
namespace {

/// What one sample is of a file.
struct Clip {
    int32_t file = 0;
    Stretch stretch{0, 1};
    /// Empty once the memory for them is used up. The file is then read anew each time.
    std::vector<float> steps;
};

struct Heard {
    std::vector<Clip> clips;
    /// Of the whole file.
    double seconds = 0;
    uint64_t hash = 0;
    /// Why it is of no use, if so.
    std::string fault;
};

class SoundSource : public LabelledSource {
public:
    SoundSource(SoundList list, const Reading& reading)
        : LabelledSource(reading),
          files_(std::make_shared<const std::vector<Path>>(std::move(list.files))),
          fileColumn_(list.fileColumn),
          group_(list.labels.group),
          spans_(std::move(list.spans)) {
        *table_ = std::move(list.labels.table);
        targetColumns_ = list.labels.targets;
        whyUnlabelled_ =
            fmt::format("{} has sounds but no labels. Put them in a folder for each class, "
                        "say where their names hold it (data.label), or choose the task anomaly.",
                        named(reading.path));
        if (table_->naming == Table::Naming::File && reading.spec.options().word("label").empty())
            takeLabelsAsClasses();
        if (reading.known == nullptr) {
            chooseRateAndLength();
        } else if (const InputSchema& input = reading.known->inputs.front(); input.traits().sampleRate > 0) {
            std::tie(rate_, mostSteps_) = std::pair(input.traits().sampleRate, input.shape[0]);
        } else {
            throw Error("the model takes {}, and no sounds.", input.kind().description(input));
        }
        hearAll();
    }

    Study study() override {
        if (usable().empty())
            throw Error("no sound of {} can be used. {}", named(reading_.path), remarks().front().message);
        Study study = studyLabels(usable(), [&](int32_t row) { return table_->contents[row]; });
        DataSummary& summary = study.summary;
        summary.labelColumn.reset();
        if (table_->naming == Table::Naming::File) summary.targets.clear();
        summary.found["rate"] = rate_;
        summary.found["seconds"] = static_cast<double>(mostSteps_) / static_cast<double>(rate_);
        std::ranges::copy(remarks(), std::back_inserter(summary.problems));
        if (usualRate_ > rate_)
            summary.report(Problem::Severity::Note,
                           "The sounds are resampled to {} Hz, so the model hears nothing above {} Hz. For "
                           "higher pitch, raise data.rate.",
                           rate_, rate_ * 9 / 20);
        if (group_) {
            groupBy(table_->columns[*group_], study);
        } else if (!reading_.spec.group.empty()) {
            summary.report(Problem::Severity::Error,
                           "data.split.group: as a pattern, {} does not match each file's name.",
                           inQuotes(reading_.spec.group));
        } else if (table_->parts.empty()) {
            summary.report(Problem::Severity::Note,
                           "No speaker or source is known, so one may be on both sides of the split. To "
                           "score on new ones, name them in data.split.group.");
        }
        return study;
    }

    Schema fit(const Rows& training) const override {
        SequenceInput input;
        input.channels = {{.name = "sound"}};
        input.sampleRate = rate_;
        return withLabelsFitted({kMainInput, {mostSteps_, 1}, input}, training);
    }

    Samples encode(const Schema& schema, bool withTarget) override {
        const InputSchema& input = schema.inputs.front();
        Samples samples{.notes = remarks()};
        const auto clips = std::make_shared<std::vector<Clip>>();
        Field::Indices lengths;
        std::array<Column, 3> ids;
        for (Heard& one : heard_) {
            if (!one.fault.empty()) samples.unusable[samples.count] = one.fault;
            for (Clip& clip : one.clips) {
                const auto timeOf = [&](int64_t step) {
                    return one.fault.empty()
                               ? fmt::format("{:.2f}", static_cast<double>(step) / static_cast<double>(rate_))
                               : "";
                };
                ids[0].appendWord(table_->columns[fileColumn_].text(clip.file));
                ids[1].appendWord(timeOf(clip.stretch.first));
                ids[2].appendWord(timeOf(clip.stretch.end));
                lengths.push_back(static_cast<int32_t>(clip.stretch.end - clip.stretch.first));
                samples.contentKeys.push_back(one.clips.size() > 1 ? mix(one.hash, clip.stretch.first)
                                                                   : one.hash);
                clips->push_back(std::move(clip));
                ++samples.count;
            }
        }
        const bool isTimeline =
            std::ranges::any_of(heard_, [&](const Heard& one) { return isCutIntoEvents(one); });
        for (size_t index = 0; index < (isTimeline ? ids.size() : 1); ++index) {
            ids[index].name = std::array{"file", "start", "end"}[index];
            samples.ids.push_back(textOf(ids[index]));
        }
        const auto decode = [clips, files = files_, rate = rate_, faulty = samples.unusable](
                                int32_t row, std::span<float> out) {
            const Clip& clip = (*clips)[row];
            std::ranges::fill(out, 0.F);
            if (!clip.steps.empty() || faulty.contains(row)) {
                std::ranges::copy(clip.steps, out.begin());
                return;
            }
            const Path& file = (*files)[clip.file];
            const Sound whole = at(named(file), [&] { return resampled(readSound(file), rate); });
            if (std::ssize(whole.steps) < clip.stretch.end)
                throw Error("{} has changed since it was first read.", named(file));
            std::ranges::copy(partOf(whole, clip.stretch).steps, out.begin());
        };
        samples.fields = {{input.name, mostSteps_, Field::Decoder<float>(decode)},
                          {SequenceInput::lengthFeed(input), 1, std::move(lengths)}};
        if (withTarget) encodeLabels(schema, usable(), samples);
        return samples;
    }

    uint64_t fingerprint() const override {
        return std::accumulate(table_->contents.begin(), table_->contents.end(), table_->hash(),
                               [](uint64_t hash, uint64_t key) { return mix(hash, key); });
    }

private:
    /// The lowest rate that is common, or the model could tell classes apart by the rates of their files.
    void chooseRateAndLength() {
        constexpr int64_t kHighestUsualRate = 16'000;
        constexpr double kLongestUsual = 10;
        const Settings options = reading_.spec.options();
        const bool isOpen = options.word("rate") == "auto" || options.word("seconds") == "auto";
        const Rows some = someOf(allRows(table_->rows()), isOpen ? 200 : 0);
        Integers rates(some.size(), 0);
        Numbers lengths(some.size(), 0);
        forEachInParallel(std::ssize(some), [&](int64_t index) {
            try {
                const Sound sound = soundOfRow(some[index]);
                std::tie(rates[index], lengths[index]) = std::pair(sound.rate, sound.seconds());
            } catch (const Error&) {
                rates[index] = kHighestUsualRate;  // It is named once all are read.
            }
        });
        std::ranges::sort(rates);
        std::ranges::sort(lengths);
        rate_ = options.word("rate") == "auto" ? std::min(rates.at(rates.size() / 20), kHighestUsualRate)
                                               : options.integer("rate");
        if (options.word("rate") == "auto") usualRate_ = rates[rates.size() / 2];
        const double seconds =
            options.word("seconds") == "auto"
                ? std::clamp(std::ceil(lengths.at(lengths.size() * 98 / 100) * 10) / 10, 0.1, kLongestUsual)
                : options.number("seconds");
        mostSteps_ = std::llround(seconds * static_cast<double>(rate_));
    }

    Sound soundOfRow(int32_t row) const {
        Sound sound = readSound((*files_)[row]);
        if (spans_.empty()) return sound;
        const auto [start, end] = spans_[row];
        const bool fits = start >= 0 && start < std::min(end, sound.seconds()) && end < sound.seconds() + 0.1;
        if (!fits) throw Error("its start and end are not seconds within its file");
        const auto rate = static_cast<double>(sound.rate);
        return partOf(sound, {static_cast<int64_t>(start * rate),
                              std::min(static_cast<int64_t>(end * rate), std::ssize(sound.steps))});
    }

    bool findsAnomalies() const { return reading_.spec.task() == &anomalyTask(); }

    /// A word may have much silence around it, but a fault may lie anywhere.
    bool isLong(const Heard& one) const {
        return one.seconds * static_cast<double>(rate_) >
               (findsAnomalies() ? 1.05 : 2) * static_cast<double>(mostSteps_);
    }
    bool isCutIntoEvents(const Heard& one) const { return !reading_.wantsTargets && isLong(one); }

    std::vector<Stretch> stretchesOf(const Sound& sound, const Heard& one) const {
        if (isCutIntoEvents(one))
            return findsAnomalies() ? piecesOf(sound, mostSteps_) : eventsIn(sound, mostSteps_);
        if (findsAnomalies() && isLong(one) && !reading_.isOwn)
            throw Error("it is longer than the model takes, so only a prediction can cover all of it");
        return {loudestStretch(sound, mostSteps_)};
    }

    void hearAll() {
        constexpr int64_t kMostKept = 250'000'000, kAtOnce = 256;
        heard_.resize(files_->size());
        std::atomic<int64_t> kept = 0;
        const auto hear = [&](int32_t file, Heard& one) {
            Sound sound = soundOfRow(file);
            if (isSilent(sound)) throw Error("it is {}", sound.steps.empty() ? "empty" : "silent");
            one.hash = hashBytes(
                {reinterpret_cast<const char*>(sound.steps.data()), std::span(sound.steps).size_bytes()});
            one.seconds = sound.seconds();
            sound = resampled(std::move(sound), rate_);
            if (isSilent(sound)) throw Error("it is silent at {} Hz", rate_);
            for (const Stretch stretch : stretchesOf(sound, one)) {
                // A part of a long file would cost too much to read again.
                const bool fits = (kept += stretch.end - stretch.first) <= kMostKept ||
                                  isCutIntoEvents(one) || !spans_.empty();
                one.clips.push_back(
                    {file, stretch, fits ? partOf(sound, stretch).steps : std::vector<float>()});
            }
        };
        for (int64_t first = 0; first < std::ssize(heard_); first += kAtOnce) {
            if (reading_.onProgress)
                reading_.onProgress(static_cast<double>(first) / static_cast<double>(heard_.size()));
            forEachInParallel(std::min(kAtOnce, std::ssize(heard_) - first), [&](int64_t index) {
                const auto file = static_cast<int32_t>(first + index);
                try {
                    hear(file, heard_[file]);
                } catch (const Error& error) {
                    heard_[file] = {.clips = {{file}}, .fault = error.what()};
                }
            });
        }
        for (const Heard& one : heard_) table_->contents.push_back(one.hash);
    }

    Rows usable() const {
        Rows rows = allRows(table_->rows());
        std::erase_if(rows, [&](int32_t row) { return !heard_[row].fault.empty(); });
        return rows;
    }

    std::vector<Problem> remarks() const {
        const double seconds = static_cast<double>(mostSteps_) / static_cast<double>(rate_);
        std::map<std::string, Names> faulty;
        int64_t longer = 0;
        for (int32_t row = 0; row < table_->rows(); ++row) {
            const Heard& one = heard_[row];
            if (!one.fault.empty()) faulty[one.fault].push_back(table_->columns[fileColumn_].text(row));
            longer += one.seconds > seconds + 0.005 && !isCutIntoEvents(one) ? 1 : 0;
        }
        std::vector<Problem> all;
        all.reserve(faulty.size() + 1);
        for (const auto& [fault, files] : faulty)
            all.push_back(
                {Problem::Severity::Warning, fmt::format("Left out, as {}: {}.", fault, listed(files))});
        if (longer > 0)
            all.push_back({Problem::Severity::Note,
                           fmt::format("Longer than {:.3g} s, and cut to the loudest stretch: {}.", seconds,
                                       counted(longer, "sound"))});
        return all;
    }

    std::shared_ptr<const std::vector<Path>> files_;
    size_t fileColumn_;
    std::optional<size_t> group_;
    std::vector<std::pair<double, double>> spans_;
    /// `usualRate_` is that of most files, if the rate was chosen from them.
    int64_t rate_ = 0, usualRate_ = 0, mostSteps_ = 0;
    /// By file.
    std::vector<Heard> heard_;
};

}  // namespace

Samples sampleOfSound(const InputSchema& input, const Sound& sound) {
    const Sound whole = resampled(sound, input.traits().sampleRate);
    Field::Reals steps = partOf(whole, loudestStretch(whole, input.shape[0])).steps;
    const auto length = static_cast<int32_t>(steps.size());
    steps.resize(input.shape[0]);
    return {1,
            {{input.name, input.shape[0], std::move(steps)},
             {SequenceInput::lengthFeed(input), 1, Field::Indices{length}}}};
}

Sound soundOf(const Samples& samples, const InputSchema& input, int32_t row) {
    Sound sound{std::vector<float>(input.shape[0]), input.traits().sampleRate};
    samples.field(input.name).read(row, sound.steps);
    sound.steps.resize(std::get<Field::Indices>(samples.field(SequenceInput::lengthFeed(input)).values)[row]);
    return sound;
}

DataKind soundsKind() {
    return {.type = "sounds",
            .recognise =
                [](const Path& path, std::string_view /*templateName*/) {
                    return holdsSounds(path) ? std::optional(DataSpec{.kind = "sounds", .path = path})
                                             : std::nullopt;
                },
            .open = [](const Reading& reading) -> std::unique_ptr<Source> {
                return std::make_unique<SoundSource>(listSounds(reading), reading);
            },
            .files =
                [](const DataSpec& spec, const Path& path) {
                    std::vector<Path> files =
                        listSounds({.spec = spec, .path = path, .wantsTargets = false}).files;
                    std::erase_if(files, [](const Path& file) { return !std::filesystem::exists(file); });
                    if (!std::filesystem::is_directory(path) && !isSoundName(path)) files.push_back(path);
                    return files;
                },
            .hasNamedColumns =
                [](const DataSpec& spec) {
                    return !std::filesystem::is_directory(spec.path) && !isSoundName(spec.path);
                }};
}

}  // namespace espalier
