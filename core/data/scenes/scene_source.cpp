#include "core/data/scenes/scene_source.h"

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/images/picture.h"
#include "core/data/images/picture_source.h"
#include "core/data/scenes/box_reading.h"
#include "core/data/scenes/framing.h"
#include "core/data/scenes/mask_reading.h"
#include "core/data/scenes/scene_stages.h"

namespace espalier {
namespace {

Scenes::Read readerOf(std::vector<Path> files, int64_t channels) {
    return [files = std::move(files), channels](int32_t row, Size2d size) {
        return at(named(files[row]),
                  [&] { return pictureRows(pictureBytes(files[row]), {channels, size[0], size[1]}); });
    };
}

void addWantedPictures(Scenes& scenes, const std::vector<Path>& files, const MaskSources& names,
                       const Reading& reading) {
    std::vector<Path> present = files;
    std::erase(present, Path());
    if (present.empty()) return;
    Reading asTheyAre = reading;
    asTheyAre.spec.settings.erase("colour");
    scenes.wantedChannels =
        reading.known != nullptr ? reading.known->target.shape.front() : channelsFor(present, asTheyAre);
    if (reading.known == nullptr) scenes.schema.bits = peekAt(present.front()).bits;
    Names failures(files.size());
    std::vector<uint64_t> hashes(files.size());
    forEachRow(allRows(static_cast<int32_t>(files.size())), reading.onProgress, [&](int32_t row) {
        try {
            if (files[row].empty()) throw Error("there is none");
            const QByteArray bytes = pictureBytes(files[row]);
            pictureRows(bytes, {scenes.wantedChannels, 1, 1});
            if (seenSizeOf(files[row]) != scenes.sizes[row]) throw Error("it has another size");
            hashes[row] = hashBytes({bytes.constData(), static_cast<size_t>(bytes.size())});
        } catch (const Error& error) {
            failures[row] = error.what();
        }
    });
    Faults faults;
    for (int32_t row = 0; row < std::ssize(files); ++row) {
        if (!failures[row].empty())
            faults.add("Left out for want of a picture to become",
                       fmt::format("{} ({})", inQuotes(names.pictures[row]), failures[row]));
        if (failures[row].empty()) scenes.annotated.push_back(row);
        scenes.stamp = mix(scenes.stamp, hashes[row]);
    }
    faults.tell(scenes.notes);
    if (!scenes.annotated.empty() && reading.isOwn)
        scenes.notes.push_back(
            {Problem::Severity::Note, fmt::format("The network learns to turn {} into {}, and so on.",
                                                  inQuotes(names.pictures[scenes.annotated.front()]),
                                                  inQuotes(names.masks[scenes.annotated.front()]))});
    scenes.wanted = readerOf(files, scenes.wantedChannels);
}

void addPartners(Scenes& scenes, const SceneFiles& files, const Reading& reading) {
    const Partners& partners = files.partners;
    const Path root = std::filesystem::is_directory(reading.path) ? reading.path : reading.path.parent_path();
    const auto nameOf = [&](const Path& file) {
        return file.empty() ? "" : file.lexically_relative(root).string();
    };
    MaskSources sources{.read = [all = partners.files](int32_t row) { return readMaskFile(all[row]); },
                        .classList = files.classes()};
    for (int32_t row = 0; row < std::ssize(partners.files); ++row) {
        sources.pictures.push_back(files.pictures.table.columns[files.pictures.fileColumn].text(row));
        sources.masks.push_back(nameOf(partners.files[row]));
    }
    if (files.task == &segmentationTask()) {
        addMasks(scenes, sources, reading);
    } else {
        addWantedPictures(scenes, partners.files, sources, reading);
    }
    Faults faults;
    for (const Path& file : partners.withoutPicture)
        faults.add("Passed over, as no one picture has its name", inQuotes(nameOf(file)));
    for (const auto& [row, file] : partners.further)
        faults.add("Passed over, as its picture has a partner already", inQuotes(nameOf(file)));
    faults.tell(scenes.notes);
}

class SceneSource : public PictureSource {
public:
    SceneSource(PictureList list, Scenes scenes, const Reading& reading)
        : PictureSource(std::move(list), scenes.shape, reading), scenes_(std::move(scenes)) {
        scenes_.overview = pixels();
        std::erase_if(scenes_.annotated, [&](int32_t row) { return store_->failures().contains(row); });
    }

    /// Labels of whole pictures play no part.
    void relabel() override {}

    Study study() override {
        requireReadable();
        if (const std::string why = whyUnlearnable(scenes_); !why.empty())
            refuseUnlabelled(fmt::format("{}: {}", named(reading_.path), why));
        Study study = studyScenes(scenes_, *table_, PictureSource::unlabelledSamples().contentKeys, reading_);
        studyPictures(study);
        return study;
    }

    Schema fit(const Rows& training) const override {
        return fitScenes(scenes_,
                         {kMainInput, shape_, resizedInput(fitBrightness(pixels(), reading_.spec, training))},
                         training);
    }

    Samples encode(const Schema& schema, bool withTarget) override {
        Samples samples = PictureSource::encode(schema, false);
        encodeScenes(scenes_, schema, withTarget, *table_, reading_, samples);
        return samples;
    }

    uint64_t fingerprint() const override { return mix(PictureSource::fingerprint(), scenes_.stamp); }

private:
    Samples unlabelledSamples() const override {
        Samples samples = PictureSource::unlabelledSamples();
        samples.scenes = std::make_shared<const Scenes>(scenes_);
        return samples;
    }

    Scenes scenes_;
};

}  // namespace

std::unique_ptr<Source> openScenes(const SceneFiles& files, const Reading& reading) {
    const std::vector<Path>& pictures = files.pictures.files;
    Scenes scenes = scenesFor(*files.task, reading);
    scenes.sizes.resize(pictures.size());
    forEachRow(allRows(static_cast<int32_t>(pictures.size())), reading.onProgress,
               [&](int32_t row) { scenes.sizes[row] = seenSizeOf(pictures[row]); });
    const int64_t channels = channelsFor(pictures, reading);
    scenes.picture = readerOf(pictures, channels);
    if (reading.wantsTargets && files.task == &detectionTask()) addBoxes(scenes, files, reading);
    if (reading.wantsTargets && files.task != &detectionTask()) addPartners(scenes, files, reading);
    if (reading.known == nullptr) chooseFraming(scenes, channels, reading.spec);
    return std::make_unique<SceneSource>(files.pictures, std::move(scenes), reading);
}

}  // namespace espalier
