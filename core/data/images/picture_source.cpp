#include "core/data/images/picture_source.h"

#include <QRegularExpression>
#include <algorithm>
#include <set>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/images/picture.h"
#include "core/data/images/picture_audit.h"

namespace espalier {
namespace {

using Severity = Problem::Severity;

/// The usual size, shrunk to at most this many pixels with its proportions kept. It trains in minutes on a
/// CPU.
constexpr double kSuitableArea = 64 * 64;
constexpr const char* kUsualGroup = R"((?i)(?:patient|subject|participant)[-_ ]?(\d+))";

Size2d suitableSize(const std::vector<Path>& files) {
    std::array<std::vector<int64_t>, 2> sides;
    for (const int32_t row : someOf(allRows(static_cast<int32_t>(files.size())), 101)) {
        const Size2d size = seenSizeOf(files[row]);
        if (size[0] == 0) continue;
        sides[0].push_back(size[0]);
        sides[1].push_back(size[1]);
    }
    if (sides[0].empty()) return {32, 32};
    for (std::vector<int64_t>& side : sides) std::ranges::sort(side);
    const double height = sides[0][sides[0].size() / 2];
    const double width = sides[1][sides[1].size() / 2];
    const double shrink = std::sqrt(kSuitableArea / (height * width));
    const auto shrunk = [&](double side) {
        return shrink >= 1 ? std::lround(side)
                           : std::clamp<int64_t>(8 * std::lround(side * shrink / 8), 8, 512);
    };
    return {shrunk(height), shrunk(width)};
}

/// Grey unless any picture has colour; or, if most have another count of bands, that count.
int64_t suitableChannels(const std::vector<Path>& files, const OnProgress& onProgress) {
    const auto bandsOf = [&](const Path& file) {
        if (onProgress) onProgress(0);
        return peekAt(file).bands;
    };
    std::map<int, int> filesWith;
    for (const int32_t row : someOf(allRows(static_cast<int32_t>(files.size())), 101)) {
        if (const int bands = bandsOf(files[row]); bands > 0) ++filesWith[bands == 1 ? 3 : bands];
    }
    const auto usual =
        std::ranges::max_element(filesWith, {}, [](const auto& entry) { return entry.second; });
    if (usual != filesWith.end() && usual->first != 3) return usual->first;
    return std::ranges::any_of(files, [&](const Path& file) { return bandsOf(file) > 1; }) ? 3 : 1;
}

}  // namespace

int64_t channelsFor(const std::vector<Path>& files, const Reading& reading) {
    if (reading.known != nullptr) return reading.known->inputs.front().shape.front();
    const Settings options = reading.spec.options();
    const std::string_view colour = options.word("colour");
    return colour == "auto" ? suitableChannels(files, reading.onProgress) : colour == "rgb" ? 3 : 1;
}

Shape shapeFor(const std::vector<Path>& files, const Reading& reading) {
    if (reading.known != nullptr) return reading.known->inputs.front().shape;
    const Settings options = reading.spec.options();
    const Size2d size = options.word("size") == "auto" ? suitableSize(files) : options.pair("size");
    return {channelsFor(files, reading), size[0], size[1]};
}

PictureSource::PictureSource(PictureList list, Shape shape, const Reading& reading)
    : LabelledSource(reading), fileColumn_(list.fileColumn), shape_(std::move(shape)) {
    *table_ = std::move(list.table);
    targetColumns_ = list.targets;
    whyUnlabelled_ =
        fmt::format("{} has pictures but no labels. Put them in a folder for each class, list them in a "
                    "table with a column of targets, or label them under Data in the window.",
                    named(reading.path));
    // Folders are classes even if they are named with numbers.
    if (table_->naming == Table::Naming::File) takeLabelsAsClasses();
    store_ =
        std::make_shared<PictureStore>(std::move(list.files), shape_, reading.path,
                                       reading.spec.options().number("cache_gb") * 1e9, reading.onProgress);
    for (int32_t row = 0; row < table_->rows(); ++row)
        table_->contents.push_back(store_->entry(row).bytesHash);
}

Study PictureSource::study() {
    requireReadable();
    if (lacksLabels()) refuseUnlabelled(whyUnlabelled_);
    Study study = studyLabels(readable(), [&](int32_t row) { return store_->entry(row).pixelsHash; });
    studyPictures(study);
    return study;
}

void PictureSource::requireReadable() const {
    if (readable().empty())
        throw Error("{}: no picture can be read. {}", named(reading_.path), failuresText(store_->failures()));
}

std::shared_ptr<const UnsplitPictures> PictureSource::unsplitPictures() const {
    return std::make_shared<const UnsplitPictures>(
        UnsplitPictures{{kMainInput, shape_, resizedInput({})}, unlabelledSamples()});
}

void PictureSource::refuseUnlabelled(const std::string& why) const {
    throw UnusableData(why, {.samples = table_->rows(),
                             .table = table_,
                             .exclude = markedExclusions(*table_, reading_.spec),
                             .excludedRows = excludedRows(*table_, reading_.spec),
                             .pictures = unsplitPictures()});
}

void PictureSource::studyPictures(Study& study) const {
    DataSummary& summary = study.summary;
    summary.pictures = unsplitPictures();
    // Version 1 keeps its split, and the audit then names the copies that it parts.
    if (reading_.spec.version > 1) {
        const Rows firsts = firstCopies(permuted(thumbnails(), study.hints.rows));
        study.hints.together.emplace_back(firsts.begin(), firsts.end());
    }
    if (const std::string failures = failuresText(store_->failures()); !failures.empty())
        summary.report(Severity::Warning, "{}", failures);
    summary.found["size"] = Integers{shape_[1], shape_[2]};
    if (shape_[0] == 1 || shape_[0] == 3) summary.found["colour"] = shape_[0] == 3 ? "rgb" : "grey";
    auditPictures(*store_, files(), study.hints.rows, summary);
    summary.sheet = table_->sheet;
    if (table_->naming != Table::Naming::File) summary.input = files().name;
    summary.attempt("data.split.group", [&] { group(study); });
}

Schema PictureSource::fit(const Rows& training) const {
    return withLabelsFitted(
        {kMainInput, shape_, resizedInput(fitBrightness(pixels(), reading_.spec, training))}, training);
}

std::vector<Thumbnail> PictureSource::thumbnails() const {
    std::vector<Thumbnail> all(table_->rows());
    for (int32_t row = 0; row < table_->rows(); ++row) all[row] = store_->entry(row).thumbnail;
    return all;
}

Samples PictureSource::encode(const Schema& schema, bool withTarget) {
    Samples samples = unlabelledSamples();
    samples.notes = table_->notes;
    if (!reading_.isOwn) auditPicturesFor(schema.inputs.front().as<ImageInput>(), *store_, files(), samples);
    Rows usable = allRows(samples.count);
    std::erase_if(usable, [&](int32_t row) { return samples.unusable.contains(row); });
    if (withTarget) encodeLabels(schema, std::move(usable), samples);
    if (const std::string failures = failuresText(samples.unusable); !failures.empty())
        samples.notes.push_back({Severity::Warning, failures});
    return samples;
}

uint64_t PictureSource::fingerprint() const {
    uint64_t hash = table_->hash();
    for (int32_t row = 0; row < table_->rows(); ++row) hash = mix(hash, store_->entry(row).bytesHash);
    return hash;
}

ImageInput PictureSource::resizedInput(ImageInput image) {
    image.resized = true;
    return image;
}

Samples PictureSource::unlabelledSamples() const {
    Samples samples{.count = table_->rows(),
                    .fields = {pixels()},
                    .ids = {textOf(files())},
                    .unusable = store_->failures(),
                    .files = {store_, &store_->files()}};
    samples.ids.front().name = "file";
    for (int32_t row = 0; row < samples.count; ++row)
        samples.contentKeys.push_back(store_->entry(row).pixelsHash);
    return samples;
}

Field PictureSource::pixels() const {
    const auto read = [store = store_](int32_t row, auto out) {
        store->read(row, std::as_writable_bytes(out));
    };
    if (store_->holdsFloats()) return {kMainInput, elementCount(shape_), Field::Decoder<float>(read)};
    return {kMainInput, elementCount(shape_), Field::Levels(read)};
}

Rows PictureSource::readable() const {
    Rows rows = allRows(table_->rows());
    std::erase_if(rows, [&](int32_t row) { return store_->failures().contains(row); });
    return rows;
}

std::string PictureSource::failuresText(const std::map<int32_t, std::string>& reasons) const {
    Rows failed;
    for (const auto& [row, reason] : reasons) failed.push_back(row);
    failed = withoutExcluded(*table_, std::move(failed), reading_);
    if (failed.empty()) return {};
    return fmt::format("Left out as unreadable: {}. {}.", counted(std::ssize(failed), "picture"),
                       joined(std::ssize(failed), [&](int64_t index) {
                           return fmt::format("\"{}\" ({})", files().text(failed[index]),
                                              reasons.at(failed[index]));
                       }));
}

void PictureSource::group(Study& study) const {
    const std::string& chosen = reading_.spec.group;
    const NumberReader reader(*table_, reading_.spec, true);
    for (size_t index = 0; table_->naming != Table::Naming::File && index < table_->columns.size(); ++index) {
        const Column& column = table_->columns[index];
        if (chosen.empty() && (!namedLikeId(column.name) || index == fileColumn_ ||
                               std::ranges::count(targetColumns_, index) > 0))
            continue;
        const StudiedColumn id = studyColumn(column, study.hints.rows, reader, "category");
        if (chosen.empty() ? id.distinct >= 5 && id.distinct < id.present
                           : foldCase(chosen) == foldCase(column.name))
            return groupBy(column, study);
    }
    const QRegularExpression pattern(chosen.empty() ? kUsualGroup : QString::fromStdString(chosen));
    if (!pattern.isValid())
        throw Error("{} is no column and no regular expression ({}).", inQuotes(chosen),
                    pattern.errorString().toStdString());
    Column parts;
    parts.name = chosen.empty() ? "patient or subject number" : chosen;
    for (int32_t row = 0; row < table_->rows(); ++row) {
        const QString path = QString::fromStdString(files().text(row));
        parts.appendWord(pattern.match(chosen.empty() ? path : path.section('/', -1))
                             .captured(std::min(1, pattern.captureCount()))
                             .toStdString());
    }
    const StudiedColumn found = studyColumn(parts, study.hints.rows, reader, "category");
    if (!chosen.empty() && found.summary.missing > 0) {
        const int32_t row = *std::ranges::find_if(
            study.hints.rows, [&](int32_t other) { return found.categories.codes[other] < 0; });
        throw Error("{} is no column, and as a pattern it matches nothing in \"{}\".", inQuotes(chosen),
                    files().text(row));
    }
    // Patients who are the classes cannot be held out.
    const std::set strata(study.hints.strata.begin(), study.hints.strata.end());
    if (!chosen.empty() ||
        (found.distinct > std::max<int64_t>(4, std::ssize(strata)) && found.distinct < found.present))
        groupBy(parts, study);
}

}  // namespace espalier
