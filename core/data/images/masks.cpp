#include "core/data/images/masks.h"

#include <QRegularExpression>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/text.h"
#include "core/data/images/picture.h"
#include "core/data/io/files.h"

namespace espalier {
namespace {

constexpr const char* kMaskWords =
    "(?:mask|label|annotation|segmentation|seg|trimap|matte|groundtruth)s?|gt|truth|ann|annot|msk|lbl";

/// A letter for each byte, so that names which are not UTF-8 stay distinct.
QString lettersOf(const Path& path) { return QString::fromLatin1(path.c_str()); }

/// What a path says about a file's role.
struct Role {
    /// The words of its folders and of its stem, without those that only say "picture" or "mask".
    QString folders, stem;
    int maskWords = 0;

    QString key() const { return folders + '/' + stem; }
};

QString otherWords(const Path& name, int& maskWords) {
    static const QRegularExpression kBetweenWords(
        R"([-_/ .()]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=\D)|(?<=\D)(?=\d))");
    static const QRegularExpression kMask(QRegularExpression::anchoredPattern(QString(kMaskWords)));
    static const QRegularExpression kPicture(
        "^(?:(?:image|img|picture|photo|frame|input|original)s?|raw|rgb|jpeg|png|ground|class)$");
    QString others;
    for (const QString& word : lettersOf(name).split(kBetweenWords, Qt::SkipEmptyParts)) {
        const QString lower = word.toLower();
        if (kMask.match(lower).hasMatch()) {
            ++maskWords;
        } else if (!kPicture.match(lower).hasMatch()) {
            others += lower + ' ';
        }
    }
    return others;
}

Role roleOf(const Path& file) {
    Role role;
    role.folders = otherWords(file.parent_path(), role.maskWords);
    role.stem = otherWords(file.stem(), role.maskWords);
    return role;
}

/// Whether a few levels make up nearly all of the one, and the other is not merely its copy.
bool looksLikeMaskOf(const Path& mask, const Path& picture) {
    constexpr int kFewLevels = 8;
    const Size2d size = seenSizeOf(mask);
    if (size[0] == 0 || size != seenSizeOf(picture)) return false;
    const Shape shape{1, std::min<int64_t>(size[0], 512), std::min<int64_t>(size[1], 512)};
    try {
        const std::vector<float> own = decodePicture(pictureBytes(mask), shape).values;
        const std::vector<float> other = decodePicture(pictureBytes(picture), shape).values;
        std::array<double, 256> shares{};
        double difference = 0;
        const double share = 1 / static_cast<double>(own.size());
        for (size_t pixel = 0; pixel < own.size(); ++pixel) {
            shares[std::lround(std::clamp(own[pixel], 0.F, 1.F) * 255)] += share;
            difference += std::abs(own[pixel] - other[pixel]) * share;
        }
        std::ranges::sort(shares, std::greater());
        return std::accumulate(shares.begin(), shares.begin() + kFewLevels, 0.0) > 0.85 && difference > 0.03;
    } catch (const Error&) {
        return false;  // It will be named as unreadable.
    }
}

struct FilePair {
    Path picture, mask;
};

class MaskSearch {
public:
    MaskSearch(const PictureList& list, Path root) : root_(std::move(root)), pictures_(list.files.size()) {
        for (const Path& file : list.files) files_.push_back(file.lexically_relative(root_));
        // Masks also come in formats that are not read, but a text file beside a picture holds boxes or tags.
        std::ranges::copy_if(list.otherFiles, std::back_inserter(files_), [](const Path& file) {
            return endingOf(file) == ".gif" || endingOf(file) == ".npy" || endingOf(file) == ".pgm";
        });
    }

    std::optional<FilePair> run() const {
        if (auto pair = inNamedFolders()) return pair;
        if (auto pair = namedAsMasks()) return pair;
        // 1.bmp with 1.png needs a look, as one picture may be kept in two formats.
        const auto lessEnding = [&](size_t file) {
            return lettersOf(Path(files_[file]).replace_extension());
        };
        return confirmed(pairsBy(lessEnding, std::greater()), true);
    }

private:
    /// A folder "masks" beside a folder "images" needs no pairs.
    std::optional<FilePair> inNamedFolders() const {
        std::map<Path, FilePair> byParent;
        for (const Path& file : files_) {
            Path parent;
            for (const Path& folder : file.parent_path()) {
                const std::string name = foldCase(folder.string());
                if (name == "images" || name == "masks") {
                    FilePair& pair = byParent[parent];
                    (name == "images" ? pair.picture : pair.mask) = file;
                    if (!pair.picture.empty() && !pair.mask.empty()) return pair;
                }
                parent /= folder;
            }
        }
        return std::nullopt;
    }

    std::optional<FilePair> namedAsMasks() const {
        // Splitting a million paths into words is slow, and most sets need none of it.
        static const QRegularExpression kAnywhere(kMaskWords, QRegularExpression::CaseInsensitiveOption);
        if (std::ranges::none_of(files_,
                                 [](const Path& file) { return lettersOf(file).contains(kAnywhere); }))
            return std::nullopt;
        std::vector<Role> roles;
        std::ranges::transform(files_, std::back_inserter(roles), roleOf);
        const auto saysMask = [&](size_t mask, size_t picture) {
            return roles[mask].maskWords > roles[picture].maskWords;
        };
        // images/1.png with labels/1.png, or 1.png with 1_mask.png.
        if (const auto pairs = pairsBy([&](size_t file) { return roles[file].key(); }, saysMask);
            !pairs.empty())
            return pairs.front();
        // cells/1.png with masks/1.png needs a look, as two classes may number their pictures alike.
        return confirmed(pairsBy([&](size_t file) { return roles[file].stem; }, saysMask), false);
    }

    /// Empty unless they are a fair part of the set.
    std::vector<FilePair> pairsBy(const std::function<QString(size_t)>& keyOf,
                                  const std::function<bool(size_t, size_t)>& isMaskOf) const {
        std::map<QString, size_t> pictureOf;
        for (size_t file = 0; file < pictures_; ++file) {
            size_t& picture = pictureOf.try_emplace(keyOf(file), file).first->second;
            if (isMaskOf(picture, file)) picture = file;
        }
        std::vector<FilePair> pairs;
        for (size_t file = 0; file < files_.size(); ++file) {
            const auto picture = pictureOf.find(keyOf(file));
            if (picture != pictureOf.end() && isMaskOf(file, picture->second))
                pairs.push_back({files_[picture->second], files_[file]});
        }
        if (pairs.size() * 10 < pictures_) pairs.clear();
        return pairs;
    }

    std::optional<FilePair> confirmed(const std::vector<FilePair>& pairs, bool eitherWay) const {
        const Rows sample = someOf(allRows(static_cast<int32_t>(pairs.size())), 7);
        std::vector<FilePair> found;
        for (const int32_t index : sample) {
            const auto& [picture, mask] = pairs[index];
            if (looksLikeMaskOf(root_ / mask, root_ / picture)) {
                found.push_back({picture, mask});
            } else if (eitherWay && looksLikeMaskOf(root_ / picture, root_ / mask)) {
                found.push_back({mask, picture});
            }
        }
        return 2 * found.size() > sample.size() ? std::optional(found.front()) : std::nullopt;
    }

    Path root_;
    /// The pictures come first.
    size_t pictures_;
    std::vector<Path> files_;
};

/// A second column of files holds masks if it is the target or, with no target named, if it is called so.
std::optional<FilePair> pairInTable(const PictureList& list, const Reading& reading) {
    const Rows rows = allRows(std::min(list.table.rows(), 100));
    for (size_t index = 0; index < list.table.columns.size(); ++index) {
        const Column& column = list.table.columns[index];
        const bool isTarget = std::ranges::count(list.targets, index) > 0;
        const bool saysMask = roleOf(column.name).maskWords > 0;
        if (index == list.fileColumn || !(isTarget || (saysMask && reading.spec.targets.empty()))) continue;
        Rows ofFiles = rows;
        std::erase_if(ofFiles, [&](int32_t row) {
            const Path cell = column.text(row);
            return !isPictureName(cell) && endingOf(cell) != ".gif" && endingOf(cell) != ".npy";
        });
        if (2 * ofFiles.size() > rows.size())
            return FilePair{list.table.columns[list.fileColumn].text(ofFiles.front()),
                            column.text(ofFiles.front())};
    }
    return std::nullopt;
}

}  // namespace

void refuseMasks(const PictureList& list, const Reading& reading) {
    const bool isFolder = std::filesystem::is_directory(reading.path);
    const std::optional<FilePair> pair =
        isFolder ? MaskSearch(list, reading.path).run() : pairInTable(list, reading);
    if (!pair) return;
    throw Error(
        "{} holds pictures with masks, such as {} and {}, and segmentation is not supported yet. To classify "
        "the pictures, {}.",
        named(reading.path), named(pair->picture), named(pair->mask),
        isFolder ? "give a folder with a folder for each class, and no masks"
                 : "name a column of classes as the target");
}

}  // namespace espalier
