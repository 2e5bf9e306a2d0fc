// Grey images and their labels, from a pair of IDX files.
#include <algorithm>
#include <set>

#include "core/data/files.h"
#include "core/data/idx_files.h"
#include "core/data/source.h"
#include "core/graph/random.h"
#include "core/layers/layer.h"
#include "core/layers/wording.h"

namespace espalier {
namespace {

uint64_t hashOf(std::span<const uint8_t> bytes) {
    return hashBytes({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

class IdxSource : public Source {
public:
    IdxSource(const DataSpec& spec, const Path& path)
        : paths_(findIdxFiles(path)), standardise_(spec.options().word("scaling") == "standard") {
        IdxArray images = readIdx(paths_.images, 3);
        count_ = static_cast<int32_t>(images.shape[0]);
        shape_ = {1, images.shape[1], images.shape[2]};
        pixels_ = std::make_shared<const std::vector<uint8_t>>(std::move(images.bytes));
        if (!paths_.labels.empty()) labels_ = readIdx(paths_.labels, 1).bytes;
        if (!labels_.empty() && std::ssize(labels_) != count_) {
            throw Error("{} holds {}, but {} holds {}. They are not a pair.", named(paths_.images),
                        counted(count_, "image"), named(paths_.labels),
                        counted(std::ssize(labels_), "label"));
        }
        hashes_.reserve(count_);
        for (int32_t row = 0; row < count_; ++row) hashes_.push_back(hashOf(image(row)));
    }

    Study study() override {
        requireLabels();
        if (std::set(labels_.begin(), labels_.end()).size() < 2) {
            throw Error("{} holds only one class, so there is nothing to tell apart.", named(paths_.labels));
        }
        return {{.samples = count_, .target = "label"},
                {allRows(count_), {labels_.begin(), labels_.end()}, {hashes_}}};
    }

    Schema fit(const Rows& training) const override {
        InputSchema input{kMainInput, InputSchema::Kind::Image, shape_};
        if (standardise_) {
            uint64_t sum = 0;
            uint64_t squares = 0;
            for (const int32_t row : training) {
                for (const uint64_t level : image(row))
                    std::tie(sum, squares) = std::pair{sum + level, squares + level * level};
            }
            const auto count = static_cast<double>(std::ssize(training) * elementCount(shape_));
            const double mean = static_cast<double>(sum) / count;
            const double variance = static_cast<double>(squares) / count - mean * mean;
            input.mean = mean / 255;
            if (variance > 0) input.deviation = std::sqrt(variance) / 255;
        }
        Schema schema{{input}};
        for (const int label : std::set(labels_.begin(), labels_.end()))
            schema.target.classes.push_back(std::to_string(label));
        schema.target.shape = {std::ssize(schema.target.classes)};
        return schema;
    }

    Samples encode(const Schema& schema, bool withTarget) const override {
        const InputSchema& input = schema.inputs.front();
        if (input.shape != shape_) {
            throw Error("{} holds images of {}, but the model takes {}. Give it images of that size.",
                        named(paths_.images), describe(shape_), describe(input.shape));
        }
        Samples samples{count_, {{input.name, elementCount(shape_), pixels_}}};
        if (withTarget) {
            samples.fields.push_back({std::string(kTargetField), 1, classCodes(schema.target.classes)});
        }
        return samples;
    }

    uint64_t fingerprint() const override {
        uint64_t hash = mix(hashOf(labels_), shape_[1]);
        for (const uint64_t part : hashes_) hash = mix(hash, part);
        return hash;
    }

    Path ownTestSet() const override { return paths_.testImages; }

private:
    std::span<const uint8_t> image(int32_t row) const {
        const int64_t size = elementCount(shape_);
        return std::span(*pixels_).subspan(row * size, size);
    }

    void requireLabels() const {
        if (!labels_.empty()) return;
        throw Error(
            "{} has no labels beside it. Put their file there, named alike, with \"labels\" for \"images\".",
            named(paths_.images));
    }

    Field::Indices classCodes(const std::vector<std::string>& classes) const {
        requireLabels();
        Field::Indices codes;
        codes.reserve(count_);
        for (const int label : labels_) {
            const auto found = std::ranges::find(classes, std::to_string(label));
            if (found == classes.end()) {
                throw Error("{} has the label {}, which the model was not trained on. Its classes are {}.",
                            named(paths_.labels), label, listed(classes));
            }
            codes.push_back(static_cast<int32_t>(found - classes.begin()));
        }
        return codes;
    }

    IdxPaths paths_;
    bool standardise_;
    int32_t count_ = 0;
    Shape shape_;
    Field::Pixels pixels_;
    std::vector<uint8_t> labels_;
    std::vector<uint64_t> hashes_;
};

}  // namespace

std::unique_ptr<Source> openIdx(const DataSpec& spec, const Path& path) {
    return std::make_unique<IdxSource>(spec, path);
}

}  // namespace espalier
