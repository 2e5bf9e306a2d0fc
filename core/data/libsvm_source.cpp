// LIBSVM text: on each line a label, perhaps qid:QUERY, then INDEX:VALUE for each input that is not zero.
#include <algorithm>
#include <bit>
#include <cmath>

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/data/data_kind.h"
#include "core/data/io/files.h"
#include "core/data/io/lines.h"
#include "core/data/source.h"
#include "core/data/table/targets.h"
#include "core/layers/layer.h"

namespace espalier {
namespace {

constexpr int32_t kMostFeatures = 100'000'000;
constexpr std::string_view kQueryPrefix = "qid:";

/// All rows end to end, so that one long row costs no memory for the others.
struct Lists {
    std::vector<int32_t> indices;
    std::vector<float> values;
    std::vector<int64_t> ends{0};

    template <class T>
    std::span<const T> rowOf(const std::vector<T>& all, int32_t row) const {
        return std::span(all).subspan(ends[row], ends[row + 1] - ends[row]);
    }
};

template <class T>
Field::Decoder<T> padded(std::shared_ptr<const Lists> lists, std::vector<T> Lists::* member, T padding) {
    return [lists = std::move(lists), member, padding](int32_t row, std::span<T> out) {
        std::fill(std::ranges::copy(lists->rowOf((*lists).*member, row), out.begin()).out, out.end(),
                  padding);
    };
}

/// The format numbers its classes, so a label is a class number more often than a table's target is. Counts
/// and ages also run from 0 or 1, but they thin out towards their largest values.
bool areClassNumbers(const std::vector<double>& labels, const StudiedColumn& column) {
    const double span = column.most - column.least + 1;
    if (!column.whole || std::abs(column.least) > 1 || 2 * column.distinct > column.present ||
        static_cast<double>(column.distinct) < 0.75 * span)
        return false;
    const double topFifth = std::ceil(span / 5);
    const auto inTopFifth =
        std::ranges::count_if(labels, [&](double label) { return label > column.most - topFifth; });
    const double ifEven = static_cast<double>(column.present) * topFifth / span;
    return static_cast<double>(inTopFifth) >= ifEven / 4;
}

class LibsvmSource : public Source {
public:
    LibsvmSource(DataSpec spec, Path path) : spec_(std::move(spec)), path_(std::move(path)) {
        forEachLine(path_, [this](std::string_view text, int line) { addRow(text, line); });
    }

    Study study() override {
        requireLabels();
        const Rows rows = allRows(count());

        classes_ = labels_;
        std::ranges::sort(classes_);
        classes_.erase(std::unique(classes_.begin(), classes_.end()), classes_.end());
        const StudiedColumn labels{
            .present = count(),
            .distinct = std::ssize(classes_),
            .least = classes_.front(),
            .most = classes_.back(),
            .whole = std::ranges::all_of(classes_, [](double label) { return label == std::floor(label); })};
        if (classes_.size() < 2)
            throw Error("{}: all labels are equal, so there is nothing to learn.", named(path_));
        task_ = spec_.task();
        if (task_ == nullptr)
            task_ = holdsClassCodes(labels) || areClassNumbers(labels_, labels) ? &classificationTask()
                                                                                : &regressionTask();
        if (task_->targetCells() == TargetCells::Tags)
            throw Error("{}: a line of LIBSVM has one label here, so the task cannot be {}.", named(path_),
                        task_->name());
        if (const std::string objection = task_->objectionTo(labels.least); !objection.empty())
            throw Error("{}: the label {}", named(path_), objection);
        if (task_->targetCells() == TargetCells::Numeric) classes_.clear();
        Study study{{.samples = count(), .targets = {"label"}}, {rows, {}, {hashes_}}};
        study.summary.found["task"] = task_->name();
        for (const int32_t row : classes_.empty() ? Rows() : rows) {
            study.hints.strata.push_back(
                static_cast<int32_t>(std::ranges::lower_bound(classes_, labels_[row]) - classes_.begin()));
        }
        groupByQuery(study);
        return study;
    }

    Schema fit(const Rows& training) const override {
        const bool stated = spec_.options().word("features").empty();
        const IndexInput lists(stated ? spec_.options().integer("features") : largest_ + 1, true);
        Schema schema{{{kMainInput, {longest_}, lists}}, {task_}};
        for (const double label : classes_) schema.target.classes.push_back(fmt::format("{}", label));
        schema.target.shape = {std::max<int64_t>(1, std::ssize(classes_))};
        if (classes_.empty())
            task_->fitScale(schema.target.columns.emplace_back(ColumnSchema{"label"}),
                            permuted(labels_, training));
        return schema;
    }

    Samples encode(const Schema& schema, bool withTarget) override {
        const InputSchema& input = schema.inputs.front();
        const int64_t features = input.as<IndexInput>().features;
        for (int32_t row = 0; largest_ >= features; ++row) {
            for (const int32_t index : lists_->rowOf(lists_->indices, row)) {
                if (index < features) continue;
                throw Error("{}: line {}: the index {} is past the model's {} features. Remove it, or train "
                            "with data.features at {}.",
                            named(path_), lines_[row], index, features, largest_ + 1);
            }
        }
        Samples samples{count(),
                        {{input.name, longest_, padded(lists_, &Lists::indices, -1)},
                         {IndexInput::valuesFeed(input), longest_, padded(lists_, &Lists::values, 0.F)}}};
        samples.contentKeys = hashes_;
        if (withTarget) samples.fields.push_back(encodeLabels(schema.target));
        return samples;
    }

    uint64_t fingerprint() const override {
        uint64_t hash = 0;
        for (int32_t row = 0; row < count(); ++row)
            hash = mix(mix(hash, hashes_[row]), std::bit_cast<uint64_t>(labels_[row]));
        return hash;
    }

private:
    int32_t count() const { return static_cast<int32_t>(lines_.size()); }

    void addRow(std::string_view text, int line) {
        std::string_view word = takeWord(text);
        labels_.push_back(std::nan(""));
        if (word.find(':') == std::string_view::npos) {
            if (word.find(',') != std::string_view::npos) {
                throw Error("{} is several labels, and several labels for a sample are not supported yet. "
                            "Keep one on "
                            "each line; if it is one number, write it with a decimal point.",
                            inQuotes(word));
            }
            const auto label = parseNumber(word, DecimalMark::Point);
            if (!label) throw Error("{} is not a label. Begin each line with one number.", inQuotes(word));
            labels_.back() = *label + 0.0;
            word = takeWord(text);
        }
        if (word.starts_with(kQueryPrefix)) {
            while (queries_.size() < count()) queries_.append("");
            queries_.append(word.substr(kQueryPrefix.size()));
            word = takeWord(text);
        }
        uint64_t hash = 0;
        for (; !word.empty(); word = takeWord(text)) {
            const size_t colon = std::min(word.find(':'), word.size() - 1);
            const auto index = parseNumber(word.substr(0, colon), DecimalMark::Point);
            const auto value = parseNumber(word.substr(colon + 1), DecimalMark::Point);
            if (!index || !value || *index < 0 || *index >= kMostFeatures || *index != std::floor(*index) ||
                std::abs(*value) > 1e37 || word.find(',') != std::string_view::npos) {
                throw Error("{} is not INDEX:VALUE, with a whole index from 0 to {} and a decimal point. "
                            "Correct it; the file may be cut off.",
                            inQuotes(word), kMostFeatures - 1);
            }
            largest_ = std::max(largest_, lists_->indices.emplace_back(static_cast<int32_t>(*index)));
            hash += mix(lists_->indices.back(),
                        std::bit_cast<uint32_t>(lists_->values.emplace_back(static_cast<float>(*value))));
        }
        longest_ = std::max(longest_, std::ssize(lists_->indices) - lists_->ends.back());
        lists_->ends.push_back(std::ssize(lists_->indices));
        hashes_.push_back(hash);
        lines_.push_back(line);
    }

    /// The documents of one query are alike, so they stay on one side, if there are queries enough to split.
    void groupByQuery(Study& study) {
        constexpr int64_t kFewestQueries = 5;
        if (queries_.size() == 0) return;
        while (queries_.size() < count()) queries_.append("");
        queries_.name = "qid";
        if (std::ssize(readCategories(queries_, study.hints.rows).names) < kFewestQueries) return;
        // Equal features under two queries are no copies, and would chain all queries into one.
        study.hints.identities = hashes_;
        study.hints.together.clear();
        study.repeatsAreCopies = false;
        groupBy(queries_, study);
    }

    void requireLabels() const {
        const auto missing = std::ranges::find_if(labels_, [](double label) { return std::isnan(label); });
        if (missing != labels_.end())
            throw Error("{}: line {} has no label. Begin it with one.", named(path_),
                        lines_[missing - labels_.begin()]);
    }

    Field encodeLabels(const TargetSchema& target) const {
        requireLabels();
        Field::Reals scaled;
        Field::Indices codes;
        std::map<std::string, int32_t> codeOf;
        for (const std::string& name : target.classes) codeOf.emplace(name, codeOf.size());
        for (int32_t row = 0; row < count(); ++row) {
            if (target.classes.empty()) {
                scaled.push_back(
                    static_cast<float>((labels_[row] - target.columns[0].origin) / target.columns[0].scale));
            } else if (const auto found = codeOf.find(fmt::format("{}", labels_[row]));
                       found != codeOf.end()) {
                codes.push_back(found->second);
            } else {
                throw Error("{}: line {}: the model has no class {}. Its classes are {}.", named(path_),
                            lines_[row], labels_[row], listed(target.classes));
            }
        }
        const std::string name(kTargetField);
        return codes.empty() ? Field{name, 1, std::move(scaled)} : Field{name, 1, std::move(codes)};
    }

    DataSpec spec_;
    Path path_;
    const Task* task_ = nullptr;
    std::shared_ptr<Lists> lists_ = std::make_shared<Lists>();
    std::vector<double> labels_, classes_;
    std::vector<uint64_t> hashes_;
    std::vector<int> lines_;
    Column queries_;
    int32_t largest_ = 0;
    int64_t longest_ = 1;
};

/// A sample of zeros is a label alone, and one of a set with several labels may have none. So the first line
/// with both decides. The last pair may be cut.
std::optional<DataSpec> recogniseLibsvm(const Path& path, std::string_view /*templateName*/) {
    const std::string label = R"((?:\d++(?:,\d++)++|[-+]?[.\d]++(?:[eE][-+]?\d++)?))";
    const std::string pair = R"([ \t]++(?:qid|\d++):[-+.\deE]++)";
    const std::string undecided =
        fmt::format(R"((?:[ \t]*+{}|(?:{})++)?[ \t]*+(?:#.*+)?[\r\n])", label, pair);
    const std::string start =
        fmt::format(R"(^(?:{})*+[ \t]*+{}(?:{})++[ \t]*+(?:[#\r\n]|\d*:?$))", undecided, label, pair);
    return beginsLike(path, start) ? std::optional(DataSpec{.kind = "sparse", .path = path}) : std::nullopt;
}

}  // namespace

DataKind sparseKind() {
    return {.type = "sparse",
            .recognise = recogniseLibsvm,
            .open = [](const Reading& reading) -> std::unique_ptr<Source> {
                return std::make_unique<LibsvmSource>(reading.spec, reading.path);
            }};
}

}  // namespace espalier
