#include "core/model/precomputed.h"

#include <libdeflate.h>

#include "core/base/random.h"
#include "core/data/images/cache_folder.h"
#include "core/model/output_store.h"
#include "core/model/running.h"
#include "core/model/text_lengths.h"
#include "core/project/network/frozen_prefix.h"
#include "core/samples/augmentation.h"

namespace espalier {
namespace {

/// Part of each file's name, to be raised whenever the arithmetic changes.
constexpr uint64_t kOutputsVersion = 1;
constexpr double kMostOutputBytesInMemory = 1e9;

bool isInputFeed(const Schema& schema, const Field& field) {
    return std::ranges::any_of(schema.inputs, [&](const InputSchema& input) {
        return std::ranges::count(input.ports(), field.name, &InputPort::feed) > 0;
    });
}

/// Rows from `samples.count` on stand for the further views of the samples.
class PrefixRunner {
public:
    PrefixRunner(const Project& project, const Schema& schema, const FrozenPrefix& prefix,
                 const NamedArrays& weights, const Samples& samples)
        : project_(project),
          schema_(schema),
          prefix_(prefix),
          weights_(weights),
          samples_(samples),
          program_(prefixProgram(project, schema, prefix)),
          augmentation_(project.data, schema.inputs.front()) {
        for (const auto& [name, output] : program_.outputs) width_ += elementCount(output.shape());
    }

    int32_t viewsInTraining() const {
        return augmentation_.isActive()
                   ? static_cast<int32_t>(Settings(augmentSettings(), project_.data.augment).integer("views"))
                   : 1;
    }

    /// A field for each output. None if there is no room for them.
    std::vector<Field> fieldsFor(const Rows& rows, const Device& device, const OnProgress& onProgress) const {
        const double bytes = static_cast<double>(std::ssize(rows) * width_) * sizeof(float);
        const double allowed =
            Settings(dataSettings("images"), project_.data.settings).number("cache_gb") * 1e9;
        // Whether the disk is full must not change what a run learns, so that is an error.
        if (bytes > (isCacheable() ? allowed : kMostOutputBytesInMemory)) return {};
        const bool isOnDisk = isCacheable() && (bytes > kMostOutputBytesInMemory || cacheHasRoom(bytes));
        std::vector<uint64_t> keys(rows.size());
        std::ranges::transform(rows, keys.begin(), [&](int32_t row) { return keyOf(row); });

        std::shared_ptr<const OutputStore> store;
        Integers found;
        device.withFallback(
            [&](const Device& chosen) {
                const Path file = isOnDisk ? preparedCacheFolder() / fileName(chosen) : Path();
                store = std::make_shared<const OutputStore>(file, width_);
                found = store->recordsOf(
                    keys,
                    [&](const std::vector<size_t>& missing, const OutputStore::Append& append) {
                        schema_.hasText() ? computeForTexts(rows, missing, append, chosen, onProgress)
                                          : compute(rows, missing, append, chosen, onProgress);
                        if (isOnDisk) shrinkCacheFolder(file.parent_path(), allowed);
                    },
                    onProgress);
            },
            [](const std::string&) {});
        const auto records = std::make_shared<Integers>(std::ranges::max(rows) + 1);
        for (size_t index = 0; index < rows.size(); ++index) (*records)[rows[index]] = found[index];

        std::vector<Field> fields;
        for (int64_t first = 0; const auto& [name, output] : program_.outputs) {
            const auto read = [store, records, first](int32_t row, std::span<float> out) {
                store->read(records->at(row), first, out);
            };
            first +=
                fields.emplace_back(Field{name, elementCount(output.shape()), Field::Decoder<float>(read)})
                    .width;
        }
        return fields;
    }

    bool isCacheable() const {
        return (schema_.hasPictures() || schema_.hasText()) && !samples_.contentKeys.empty();
    }

private:
    /// Always the same, and padded, so that a sample's outputs do not depend on which others were missing.
    static int64_t batchOn(const Device& device) {
        return device.type == DeviceType::Cuda ? 32 : std::max(8, device.threads);
    }

    /// Also decides how a view is augmented.
    uint64_t keyOf(int32_t row) const {
        const int32_t view = row / samples_.count;
        if (schema_.hasText() && isCacheable()) return keyOfText(row);
        uint64_t key = isCacheable() ? samples_.contentKeys[row % samples_.count] : row;
        for (const auto& [name, value] : view > 0 ? project_.data.augment : SettingValues()) {
            if (name != "views") key = mix(mix(key, view), hashBytes(name + toText(value)));
        }
        return key;
    }

    /// A row's own key takes some spellings for one that a tokeniser tells apart.
    uint64_t keyOfText(int32_t row) const {
        uint64_t key = samples_.contentKeys[row];
        for (const TextColumn& texts : samples_.texts) key = mix(key, hashBytes(texts[row]));
        return key;
    }

    std::string fileName(const Device& device) const {
        uint64_t key =
            mix(prefix_.design, hashBytes(fmt::format("{} {} {} {} {}", kOutputsVersion, device.name(),
                                                      batchOn(device), width_, project_.data.path.native())));
        requireWeights(weights_, program_);
        for (const auto& [name, spec] : program_.states) {
            const std::span<const float> values = weights_.at(name).values;
            key = mix(key, libdeflate_crc32(0, values.data(), values.size_bytes()));
        }
        return fmt::format("{:016x}.outputs", key);
    }

    Samples withViews() const {
        const Field& pixels = samples_.field(schema_.inputs.front().name);
        const auto read = [this, &pixels](int32_t row, std::span<float> out) {
            pixels.read(row % samples_.count, out);
            if (row >= samples_.count) augmentation_.apply(out, keyOf(row));
        };
        return {samples_.count * viewsInTraining(),
                {{pixels.name, pixels.width, Field::Decoder<float>(read)}}};
    }

    void compute(const Rows& wanted, const std::vector<size_t>& missing, const OutputStore::Append& append,
                 const Device& device, const OnProgress& onProgress) const {
        const int64_t batch = batchOn(device);
        Rows rows(roundUp(std::ssize(missing), batch), wanted[missing.back()]);
        std::ranges::transform(missing, rows.begin(), [&](size_t index) { return wanted[index]; });
        const std::optional<Samples> viewed =
            augmentation_.isActive() ? std::optional(withViews()) : std::nullopt;
        const Samples& fed = viewed ? *viewed : samples_;
        const auto makeProgram = [&] { return prefixProgram(project_, schema_, prefix_); };
        const std::unique_ptr<Backend> backend = backendWith(weights_, makeProgram, fed, rows, batch, device);
        run(*backend, makeProgram(), fed, rows, batch, [&](size_t index, std::span<const float> record) {
            if (index < missing.size()) append(missing[index], record);
            if (onProgress) onProgress(static_cast<double>(index + 1) / static_cast<double>(rows.size()));
        });
    }

    void computeForTexts(const Rows& wanted, const std::vector<size_t>& missing,
                         const OutputStore::Append& append, const Device& device,
                         const OnProgress& onProgress) const {
        // Enough to keep the products busy. A sample's outputs must not depend on which others are missing,
        // so kept ones are padded to it.
        const int64_t stepsInABatch = device.type == DeviceType::Cuda ? 4096 : 192 * device.threads;
        Rows all(missing.size());
        std::ranges::transform(missing, all.begin(), [&](size_t index) { return wanted[index]; });
        const std::unique_ptr<Backend> backend = backendWith(
            weights_, [&] { return prefixProgram(project_, schema_, prefix_); }, samples_, all, 2, device);
        const std::vector<LengthGroup> groups = groupsByLength(project_, schema_, prefix_, samples_, all);
        double work = 0, done = 0;
        for (const LengthGroup& group : groups)
            work += static_cast<double>(group.steps * std::ssize(group.members));
        for (const LengthGroup& group : groups) {
            int64_t batch = roundUp(divideUp(stepsInABatch, group.steps), device.threads);
            if (!isCacheable()) batch = std::min(batch, std::ssize(group.members));
            Rows rows(roundUp(std::ssize(group.members), batch), all[group.members.back()]);
            std::ranges::transform(group.members, rows.begin(), [&](size_t member) { return all[member]; });
            Program program = prefixProgram(project_, group.schema, prefix_);
            const Samples fed = fieldsCutFor(program, samples_, rows);
            run(*backend, std::move(program), fed, allRows(fed.count), batch,
                [&](size_t index, std::span<const float> record) {
                    if (index >= group.members.size()) return;
                    append(missing[group.members[index]], record);
                    if (onProgress) onProgress((done += static_cast<double>(group.steps)) / work);
                });
        }
    }

    /// `rows` are whole batches. `take` is given each one's index among them, and its outputs end to end.
    void run(Backend& backend, Program program, const Samples& fed, const Rows& rows, int64_t batch,
             const OutputStore::Append& take) const {
        std::vector<Array> outputs(program_.outputs.size());
        std::vector<float> record;
        BatchedProgram(backend, std::move(program))
            .runAll(fed, rows, batch, [&](Executable& executable, size_t done) {
                for (auto output = outputs.begin(); const auto& [name, tensor] : program_.outputs)
                    executable.readOutput(name, *output++);
                for (size_t index = done - batch; index < done; ++index) {
                    record.clear();
                    for (const Array& output : outputs) {
                        const size_t width = output.values.size() / batch;
                        const std::span own = std::span(output.values).subspan(index % batch * width, width);
                        record.insert(record.end(), own.begin(), own.end());
                    }
                    take(index, record);
                }
            });
    }

    const Project& project_;
    const Schema& schema_;
    const FrozenPrefix& prefix_;
    const NamedArrays& weights_;
    const Samples& samples_;
    Program program_;
    Augmentation augmentation_;
    int64_t width_ = 0;
};

/// The targets and the weights, once for each view, beside the `outputs`.
Samples withTargets(const Samples& samples, const Schema& schema, int32_t views, std::vector<Field> outputs) {
    Samples targets{samples.count};
    std::ranges::copy_if(samples.fields, std::back_inserter(targets.fields),
                         [&](const Field& field) { return !isInputFeed(schema, field); });
    Rows rows = allRows(samples.count * views);
    for (int32_t& row : rows) row %= samples.count;
    Samples all = copyOf(targets, rows);
    std::ranges::move(outputs, std::back_inserter(all.fields));
    if (schema.hasText())
        std::ranges::copy_if(samples.fields, std::back_inserter(all.fields),
                             [&](const Field& field) { return isInputFeed(schema, field); });
    return all;
}

}  // namespace

TrainingFeed::TrainingFeed(const Project& project, const TrainingData& data, const NamedArrays& frozen,
                           const Device& device, const OnProgress& onProgress)
    : given_(data), schema_(data.schema) {
    const std::optional<FrozenPrefix> prefix =
        frozen.empty() || data.split.run > 1 ? std::nullopt : frozenPrefixOf(project, data.schema);
    if (!prefix) return;
    const PrefixRunner runner(project, data.schema, *prefix, frozen, data.samples);
    const int32_t views = runner.viewsInTraining();
    Rows rows = data.split.validation;
    for (int32_t view = 0; view < views; ++view) {
        for (const int32_t row : data.split.training) rows.push_back(view * data.samples.count + row);
    }
    std::vector<Field> outputs = runner.fieldsFor(rows, device, onProgress);
    if (outputs.empty()) return;
    samples_ = withTargets(data.samples, data.schema, views, std::move(outputs));
    schema_.precomputed = prefix->outputs;
    views_ = views;
}

std::optional<Precomputed> precompute(const Model& model, const Samples& samples, const Rows& rows,
                                      const Device& device, const OnProgress& onProgress) {
    const bool hasKnownPictures =
        model.schema.hasPictures() && !samples.contentKeys.empty() && samples.count > 1;
    if ((!hasKnownPictures && !model.schema.hasText()) || rows.empty() || model.rewrite) return {};
    const std::optional<FrozenPrefix> prefix = frozenPrefixOf(model.project, model.schema);
    if (!prefix) return {};
    std::vector<Field> outputs = PrefixRunner(model.project, model.schema, *prefix, model.weights, samples)
                                     .fieldsFor(rows, device, onProgress);
    if (outputs.empty()) return {};
    // A program may read the pixels besides.
    if (hasKnownPictures) {
        const Field& pixels = samples.field(model.schema.inputs.front().name);
        outputs.push_back(
            {pixels.name, pixels.width,
             Field::Decoder<float>([&pixels](int32_t row, std::span<float> out) { pixels.read(row, out); })});
    }
    Precomputed made{model.schema, withTargets(samples, model.schema, 1, std::move(outputs))};
    made.schema.precomputed = prefix->outputs;
    return made;
}

}  // namespace espalier
