// Grey images and their labels, from a pair of IDX files.
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/images/idx_files.h"
#include "core/data/images/images_kind.h"
#include "core/data/io/files.h"
#include "core/data/labelled_source.h"

namespace espalier {
namespace {

uint64_t hashOf(std::span<const uint8_t> bytes) {
    return hashBytes({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

class IdxSource : public LabelledSource {
public:
    explicit IdxSource(const Reading& reading) : LabelledSource(reading), paths_(findIdxFiles(reading.path)) {
        IdxArray images = readIdx(paths_.images, 3);
        shape_ = {1, images.shape[1], images.shape[2]};
        const int64_t size = elementCount(shape_);
        for (int64_t row = 0; row < images.shape[0]; ++row)
            hashes_.push_back(hashOf(std::span(images.bytes).subspan(row * size, size)));
        table_->contents = hashes_;
        pixels_ = {kMainInput, size, std::make_shared<const std::vector<uint8_t>>(std::move(images.bytes))};
        whyUnlabelled_ = fmt::format(
            "{} has no labels beside it. Put their file there, named alike, with \"labels\" for \"images\".",
            named(paths_.images));
        if (!paths_.labels.empty()) readLabels();
    }

    Study study() override {
        return studyLabels(allRows(count()), [&](int32_t row) { return hashes_[row]; });
    }

    Schema fit(const Rows& training) const override {
        return withLabelsFitted({kMainInput, shape_, fitBrightness(pixels_, reading_.spec, training)},
                                training);
    }

    Samples encode(const Schema& schema, bool withTarget) override {
        const InputSchema& input = schema.inputs.front();
        if (input.shape != shape_) {
            throw Error("{} holds images of {}, but the model takes {}. Give it images of that size.",
                        named(paths_.images), describe(shape_), describe(input.shape));
        }
        Samples samples{.count = count(), .fields = {pixels_}, .contentKeys = hashes_};
        if (withTarget) encodeLabels(schema, allRows(count()), samples);
        return samples;
    }

    uint64_t fingerprint() const override {
        uint64_t hash = mix(labelsHash_, shape_[1]);
        for (const uint64_t part : hashes_) hash = mix(hash, part);
        return hash;
    }

    Path ownTestSet() const override { return paths_.testImages; }

private:
    int32_t count() const { return static_cast<int32_t>(hashes_.size()); }

    void readLabels() {
        const std::vector<uint8_t> labels = readIdx(paths_.labels, 1).bytes;
        if (std::ssize(labels) != count()) {
            throw Error("{} holds {}, but {} holds {}. They are not a pair.", named(paths_.images),
                        counted(count(), "image"), named(paths_.labels),
                        counted(std::ssize(labels), "label"));
        }
        labelsHash_ = hashOf(labels);
        Column& column = table_->columns.emplace_back();
        column.name = "label";
        for (const uint8_t label : labels) column.appendNumber(label);
        targetColumns_ = {0};
        takeLabelsAsClasses();
    }

    IdxPaths paths_;
    Shape shape_;
    Field pixels_;
    std::vector<uint64_t> hashes_;
    uint64_t labelsHash_ = hashBytes({});
};

}  // namespace

std::unique_ptr<Source> openIdx(const Reading& reading) { return std::make_unique<IdxSource>(reading); }

}  // namespace espalier
