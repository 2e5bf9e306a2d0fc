#include "core/data/arrays/array_choice.h"

#include <QRegularExpression>
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/data/io/foreign_formats.h"
#include "core/data/io/hdf5_handle.h"
#include "core/data/io/zip_archive.h"

namespace espalier {
namespace {

/// "X_train" is the role "x", of training.
struct ParsedName {
    std::string name;
    QString role, rest;
    std::optional<Part> part;
};

ParsedName parseName(const std::string& name) {
    static const QRegularExpression kBetweenWords("[-_/ .]+|(?<=[a-z])(?=[A-Z])|(?<=^[xyXY])(?=[tTvV][rea])");
    static const QStringList kInputs{"x", "data", "input", "inputs", "features", "image", "images"};
    static const QStringList kTargets{"y", "label", "labels", "target", "targets"};
    ParsedName parsed{name};
    for (const QString& word : QString::fromStdString(name).split(kBetweenWords, Qt::SkipEmptyParts)) {
        const QString lower = word.toLower();
        if (const auto part = partNamed(lower.toStdString())) {
            parsed.part = part;
        } else if (kTargets.contains(lower) || (kInputs.contains(lower) && parsed.role != "y")) {
            parsed.role = kTargets.contains(lower) ? "y" : "x";
        } else {
            parsed.rest += lower + ' ';
        }
    }
    return parsed;
}

class Chooser {
public:
    explicit Chooser(const Reading& reading) : reading_(reading) {
        const Path& path = reading.path;
        const bool folder = std::filesystem::is_directory(path);
        if (!folder) requireFile(path);
        const bool single = !folder && endingOf(path) == ".npy";
        file_ =
            folder || single ? openNpyFolder(folder ? path : std::filesystem::absolute(path).parent_path())
            : isZipArchive(path) || endingOf(path) == ".npz" ? openNpz(path)
            : isHdf5(path)                                   ? openHdf5Arrays(path)
                           : throw Error("it is no .npy, .npz or HDF5 file, and this model reads arrays.");
        for (const std::string& name : all_ = file_->names()) parsed_.push_back(parseName(name));
        if (all_.empty()) throw Error("it holds no arrays.");
        if (single) single_ = path.stem();
    }

    ChosenArrays run() const {
        const ParsedName input = parseName(chooseInput());
        const std::string target = reading_.wantsTargets && !namesColumns() ? chooseTarget(input) : "";
        ChosenArrays chosen{read(input.name), std::nullopt, {}, input.name, target, all_};
        if (target.empty()) return chosen;
        chosen.targets = read(target);
        requirePair(chosen.inputs, *chosen.targets, input.name, target);
        // A lone .npy is read for a finished model as it stands.
        if (input.part != Part::Training || (!single_.empty() && !reading_.isOwn)) return chosen;
        for (const Part part : {Part::Validation, Part::Test}) {
            const ParsedName* moreInputs = find(input.role, input.rest, part);
            const ParsedName* moreTargets = find(parseName(target).role, parseName(target).rest, part);
            if (moreInputs == nullptr || moreTargets == nullptr || moreInputs == moreTargets) continue;
            chosen.parts.resize(chosen.inputs.shape[0], Part::Training);
            append(chosen.inputs, moreInputs->name);
            append(*chosen.targets, moreTargets->name);
            requirePair(chosen.inputs, *chosen.targets, moreInputs->name, moreTargets->name);
            chosen.parts.resize(chosen.inputs.shape[0], part);
        }
        return chosen;
    }

private:
    StoredArray read(const std::string& name) const {
        return at("the array " + inQuotes(name), [&] { return file_->read(name); });
    }
    bool has(const std::string& name) const { return std::ranges::count(all_, name) > 0; }

    /// Whether the targets are columns of the input, by number.
    bool namesColumns() const {
        const Names& wanted = reading_.spec.targets;
        return !wanted.empty() && std::ranges::all_of(wanted, [&](const std::string& name) {
            return !has(name) && name.find_first_not_of("0123456789") == std::string::npos;
        });
    }

    /// The user's choice, which another file need not have. Empty if there is none.
    std::string chosen(std::string name) const {
        if (!has(name) && endingOf(name) == ".npy") name.resize(name.size() - 4);
        if (!has(name) && name.starts_with('/')) name.erase(0, 1);
        if (name.empty() || has(name)) return name;
        if (reading_.isOwn) throw Error("there is no array {}. {}", inQuotes(name), suggestion(name, all_));
        return {};
    }

    const ParsedName* find(const QString& role, const QString& rest, std::optional<Part> part) const {
        const auto found = std::ranges::find_if(parsed_, [&](const ParsedName& other) {
            return other.role == role && other.rest == rest && other.part == part;
        });
        return found == parsed_.end() ? nullptr : &*found;
    }

    std::string chooseInput() const {
        if (!single_.empty())
            return has(single_) ? single_ : throw Error("it is hidden, or cannot be opened.");
        if (std::string name = chosen(reading_.spec.input); !name.empty()) return name;
        for (const std::optional<Part> part : {std::optional<Part>(), {Part::Training}, {Part::Test}}) {
            const auto isInput = [&](const ParsedName& name) {
                return name.role == "x" && name.part == part;
            };
            if (std::ranges::count_if(parsed_, isInput) == 1)
                return std::ranges::find_if(parsed_, isInput)->name;
        }
        if (all_.size() == 1) return all_.front();
        if (all_.size() == 2) {
            const auto sizeOf = [&](const std::string& name) {
                return at("the array " + inQuotes(name), [&] { return elementCount(file_->shapeOf(name)); });
            };
            if (sizeOf(all_[0]) != sizeOf(all_[1])) return *std::ranges::max_element(all_, {}, sizeOf);
        }
        throw Error("it holds the arrays {}. Name the input (--input) and the target (--target).",
                    listed(all_));
    }

    /// Empty if there is none.
    std::string chooseTarget(const ParsedName& input) const {
        const Names& wanted = reading_.spec.targets;
        if (wanted.size() > 1)
            throw Error("data.target must name one array, which may have several columns.");
        // The project's own targets do not belong to another .npy that happens to lie beside them.
        if (!wanted.empty() && (single_.empty() || reading_.isOwn)) {
            if (std::string name = chosen(wanted.front()); !name.empty() && name != input.name) return name;
        }
        if (const ParsedName* partner = find("y", input.rest, input.part);
            partner != nullptr && partner->name != input.name)
            return partner->name;
        const auto isTarget = [&](const ParsedName& name) {
            return name.role == "y" && name.part == input.part && name.name != input.name;
        };
        if (single_.empty() && std::ranges::count_if(parsed_, isTarget) == 1)
            return std::ranges::find_if(parsed_, isTarget)->name;
        const auto isMask = [&](const ParsedName& name) {
            return name.rest.contains("mask") && name.part == input.part && name.name != input.name &&
                   at("the array " + inQuotes(name.name),
                      [&] { return file_->shapeOf(name.name).size() > 2; });
        };
        if (const auto masks = std::ranges::find_if(parsed_, isMask);
            masks != parsed_.end() && (reading_.known == nullptr || reading_.known->target.scene))
            return masks->name;
        return single_.empty() && all_.size() == 2 ? all_[all_[0] == input.name ? 1 : 0] : "";
    }

    static void requirePair(const StoredArray& inputs, const StoredArray& targets, const std::string& input,
                            const std::string& target) {
        if (inputs.shape[0] == targets.shape[0]) return;
        throw Error("{} is {} and {} is {}, but the first axis of both must count the samples. Transpose "
                    "them, or choose others.",
                    inQuotes(input), describe(inputs.shape), inQuotes(target), describe(targets.shape));
    }

    void append(StoredArray& whole, const std::string& name) const {
        const StoredArray more = read(name);
        const bool alike = more.kind == whole.kind && more.names == whole.names &&
                           (more.size == whole.size || more.kind == StoredArray::Kind::Text);
        if (!alike ||
            !std::equal(more.shape.begin() + 1, more.shape.end(), whole.shape.begin() + 1, whole.shape.end()))
            throw Error("the array {} has another type or shape than its training array. Save them alike.",
                        inQuotes(name));
        whole.shape[0] += more.shape[0];
        requireUsable(whole.shape, whole.size);
        whole.bytes.insert(whole.bytes.end(), more.bytes.begin(), more.bytes.end());
        whole.texts.insert(whole.texts.end(), more.texts.begin(), more.texts.end());
    }

    const Reading& reading_;
    std::unique_ptr<ArrayFile> file_;
    Names all_;
    std::vector<ParsedName> parsed_;
    /// The array that the path names, if it is one .npy file.
    std::string single_;
};

/// The classes and categories that a model knows.
Names wordsOf(const Schema& known) {
    Names words = known.target.classes;
    for (const ColumnSchema& column : known.inputs.front().columns())
        words.insert(words.end(), column.categories.begin(), column.categories.end());
    return words;
}

std::string trimmed(const std::string& text) {
    return QByteArray::fromStdString(text).trimmed().toStdString();
}

/// Fortran and MATLAB pad text with spaces. A model that knows the padded words goes on getting them.
void trimTexts(StoredArray& array, const Schema* known) {
    const auto isPadded = [](const std::string& word) { return word != trimmed(word); };
    if (known != nullptr && std::ranges::any_of(wordsOf(*known), isPadded)) return;
    for (std::string& text : array.texts) text = trimmed(text);
}

/// An enum's names are the classes, but not for regression or for a model that knows only their numbers.
void nameClasses(StoredArray& targets, const Reading& reading) {
    const auto isKnown = [&](const auto& member) {
        return std::ranges::count(reading.known->target.classes, member.second) > 0;
    };
    if (targets.names.empty() || elementCount(targets.shape) != targets.shape[0] ||
        reading.spec.options().word("task") == "regression" ||
        (reading.known != nullptr && std::ranges::none_of(targets.names, isKnown)))
        return;
    for (int64_t row = 0; row < targets.shape[0]; ++row) {
        const int64_t number = std::llround(targets.numberAt(row));
        const auto member = targets.names.find(number);
        targets.texts.push_back(member == targets.names.end() ? std::to_string(number) : member->second);
    }
    targets.kind = StoredArray::Kind::Text;
}

}  // namespace

ChosenArrays chooseArrays(const Reading& reading) {
    // Projects exist that read MATLAB's HDF5 files.
    if (!isHdf5(reading.path)) refuseForeignFormat(reading.path);
    ChosenArrays chosen = at(named(reading.path), [&] { return Chooser(reading).run(); });
    trimTexts(chosen.inputs, reading.known);
    if (chosen.targets) {
        trimTexts(*chosen.targets, reading.known);
        nameClasses(*chosen.targets, reading);
    }
    return chosen;
}

}  // namespace espalier
