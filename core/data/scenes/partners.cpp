#include "core/data/scenes/partners.h"

#include <QRegularExpression>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/text.h"
#include "core/data/images/picture.h"
#include "core/data/images/picture_finder.h"
#include "core/data/io/files.h"

namespace espalier {
namespace {

constexpr const char* kMaskWords =
    "(?:mask|label|annotation|segmentation|seg|trimap|matte|groundtruth)s?|gt|truth|ann|annot|msk|lbl";

/// A letter for each byte, so that names which are not UTF-8 stay distinct.
QString lettersOf(const Path& path) { return QString::fromLatin1(path.c_str()); }

constexpr const char* kCleanWords = "clean|target|output|sharp|clear|denoised|restored|reference|high|hr|hq|"
                                    "after|gt|truth|groundtruth|labels?|targets|outputs|y";
constexpr const char* kPictureWords =
    "(?:image|img|picture|photo|frame|input|original)s?|raw|rgb|jpeg|png|ground|class";
constexpr const char* kSpoiltWords =
    "before|noisy|noise|blur|blurry|blurred|degraded|dirty|source|low|lr|lq|x";

/// What a path says about a file's role.
struct PathRole {
    /// The words of its folders and of its stem, without those that only say "picture" or "mask".
    std::string folders, stem;
    int partnerWords = 0;
};

class RoleReader {
public:
    explicit RoleReader(PartnerKind kind)
        : ofPartners_(QRegularExpression::anchoredPattern(
              QString(kind == PartnerKind::Mask ? kMaskWords : kCleanWords))),
          ofPictures_(QRegularExpression::anchoredPattern(
              QString(kPictureWords) + (kind == PartnerKind::Mask ? "" : QString('|') + kSpoiltWords))) {}

    PathRole operator()(const Path& file) const {
        PathRole role;
        role.folders = otherWords(file.parent_path(), role.partnerWords);
        role.stem = otherWords(file.stem(), role.partnerWords);
        return role;
    }

private:
    std::string otherWords(const Path& name, int& partnerWords) const {
        std::string others;
        for (const std::string& word : wordsOfPath(name)) {
            if (ofPartners_.match(QString::fromStdString(word)).hasMatch()) {
                ++partnerWords;
            } else if (!ofPictures_.match(QString::fromStdString(word)).hasMatch()) {
                others += word + ' ';
            }
        }
        return others;
    }

    QRegularExpression ofPartners_, ofPictures_;
};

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

/// Masks also come in formats that pictures do not.
bool isOtherMaskName(const Path& file) {
    return endingOf(file) == ".gif" || endingOf(file) == ".npy" || endingOf(file) == ".pgm";
}

class PartnerSearch {
public:
    PartnerSearch(const PictureList& list, Path root, PartnerKind kind)
        : root_(std::move(root)), kind_(kind), pictures_(list.files.size()) {
        for (const Path& file : list.files) files_.push_back(file.lexically_relative(root_));
        if (kind == PartnerKind::Mask)
            std::ranges::copy_if(list.otherFiles, std::back_inserter(files_), isOtherMaskName);
    }

    std::optional<Partners> run() const {
        if (std::optional<Partners> found = byWords()) return found;
        return kind_ == PartnerKind::Mask ? byEnding() : std::nullopt;
    }

private:
    /// Indices of a picture and of its partner.
    using Pairs = std::vector<std::pair<size_t, size_t>>;
    using IsPartner = std::function<bool(size_t file)>;

    std::optional<Partners> byWords() const {
        // Splitting a million paths into words is slow, and most sets need none of it.
        static const QRegularExpression kAnywhere(kMaskWords, QRegularExpression::CaseInsensitiveOption);
        if (kind_ == PartnerKind::Mask && std::ranges::none_of(files_, [](const Path& file) {
                return lettersOf(file).contains(kAnywhere);
            }))
            return std::nullopt;
        std::vector<PathRole> roles;
        std::ranges::transform(files_, std::back_inserter(roles), RoleReader(kind_));
        const int fewest = std::ranges::min(roles, {}, &PathRole::partnerWords).partnerWords;
        const auto isPartner = [&](size_t file) { return roles[file].partnerWords > fewest; };
        // images/1.png with labels/1.png, or 1.png with 1_mask.png.
        Pairs pairs =
            pairsBy([&](size_t file) { return roles[file].folders + '/' + roles[file].stem; }, isPartner);
        if (isFairPart(pairs) || hasNamedFolders()) return partnersOf(pairs, isPartner);
        // cells/1.png with masks/1.png needs a look, as two classes may number their pictures alike.
        pairs = pairsBy([&](size_t file) { return roles[file].stem; }, isPartner);
        return isFairPart(pairs) && (kind_ == PartnerKind::Picture || looksRight(pairs))
                   ? std::optional(partnersOf(pairs, isPartner))
                   : std::nullopt;
    }

    /// 1.bmp with 1.png needs a look, as one picture may be kept in two formats.
    std::optional<Partners> byEnding() const {
        std::set<std::string> endings;
        for (const Path& file : files_) endings.insert(endingOf(file));
        for (const std::string& ending : endings.size() > 1 ? endings : std::set<std::string>()) {
            const auto isPartner = [&](size_t file) { return endingOf(files_[file]) == ending; };
            const Pairs pairs = pairsBy(
                [&](size_t file) { return Path(files_[file]).replace_extension().string(); }, isPartner);
            if (isFairPart(pairs) && looksRight(pairs)) return partnersOf(pairs, isPartner);
        }
        return std::nullopt;
    }

    /// A folder "masks" beside a folder "images" needs no pairs.
    bool hasNamedFolders() const {
        std::set<Path> folders;
        for (const Path& file : files_) {
            Path parent;
            for (const Path& folder : file.parent_path()) folders.insert(parent /= foldCase(folder.string()));
        }
        return std::ranges::any_of(folders, [&](const Path& folder) {
            return folder.filename() == "masks" && folders.contains(folder.parent_path() / "images");
        });
    }

    Pairs pairsBy(const std::function<std::string(size_t)>& keyOf, const IsPartner& isPartner) const {
        std::multimap<std::string, size_t> pictures;
        for (size_t file = 0; file < pictures_; ++file) {
            if (!isPartner(file)) pictures.emplace(keyOf(file), file);
        }
        Pairs pairs;
        for (size_t file = 0; file < files_.size(); ++file) {
            if (!isPartner(file)) continue;
            const auto [first, end] = pictures.equal_range(keyOf(file));
            // Of img1 and frame1, only the one whose name the partner's holds will do.
            std::vector<size_t> fitting;
            for (auto picture = first; picture != end; ++picture) {
                if (std::next(first) == end ||
                    files_[file].stem().string().find(files_[picture->second].stem().string()) !=
                        std::string::npos)
                    fitting.push_back(picture->second);
            }
            if (fitting.size() == 1) pairs.emplace_back(fitting.front(), file);
        }
        return pairs;
    }

    bool isFairPart(const Pairs& pairs) const { return !pairs.empty() && pairs.size() * 10 >= pictures_; }

    bool looksRight(const Pairs& pairs) const {
        const Rows sample = someOf(allRows(static_cast<int32_t>(pairs.size())), 7);
        return 2 * std::ranges::count_if(sample,
                                         [&](int32_t index) {
                                             return looksLikeMaskOf(root_ / files_[pairs[index].second],
                                                                    root_ / files_[pairs[index].first]);
                                         }) >
               std::ssize(sample);
    }

    Partners partnersOf(const Pairs& pairs, const IsPartner& isPartner) const {
        Partners partners{std::vector<Path>(pictures_)};
        for (size_t file = 0; file < files_.size(); ++file) {
            if (isPartner(file)) partners.all.insert(root_ / files_[file]);
        }
        partners.withoutPicture = partners.all;
        for (const auto& [picture, partner] : pairs) {
            const Path file = root_ / files_[partner];
            (partners.files[picture].empty() ? partners.files[picture]
                                             : partners.further[static_cast<int32_t>(picture)]) = file;
            partners.withoutPicture.erase(file);
        }
        return partners;
    }

    Path root_;
    PartnerKind kind_;
    /// The pictures come first.
    size_t pictures_;
    std::vector<Path> files_;
};

/// A second column of files holds the partners if it is the target or, with no target named, if it is called
/// so.
std::optional<Partners> partnersInTable(const PictureList& list, const Reading& reading, PartnerKind kind) {
    const Rows rows = allRows(std::min(list.table.rows(), 100));
    for (size_t index = 0; index < list.table.columns.size(); ++index) {
        const Column& column = list.table.columns[index];
        const bool isTarget = std::ranges::count(list.targets, index) > 0;
        const bool saysSo = RoleReader(kind)(column.name).partnerWords > 0;
        const auto namesFile = [&](int32_t row) {
            return isPictureName(column.text(row)) || isOtherMaskName(column.text(row));
        };
        if (index == list.fileColumn || !(isTarget || (saysSo && reading.spec.targets.empty())) ||
            std::ranges::none_of(rows, namesFile))
            continue;
        Partners partners;
        PictureFinder finder(reading.path);
        for (int32_t row = 0; row < list.table.rows(); ++row)
            partners.files.push_back(namesFile(row) ? finder.find(column.text(row)) : Path());
        return partners;
    }
    return std::nullopt;
}

}  // namespace

Names wordsOfPath(const Path& path) {
    static const QRegularExpression kBetweenWords(
        R"([-_/ .()]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=\D)|(?<=\D)(?=\d)|(?<=train|test|val)(?=annot|mask|label))");
    Names words;
    for (const QString& word : lettersOf(path).split(kBetweenWords, Qt::SkipEmptyParts))
        words.push_back(word.toLower().toStdString());
    return words;
}

std::optional<Partners> findPartners(const PictureList& list, const Reading& reading, PartnerKind kind) {
    return std::filesystem::is_directory(reading.path) ? PartnerSearch(list, reading.path, kind).run()
                                                       : partnersInTable(list, reading, kind);
}

}  // namespace espalier
