#include "core/analysis/boosted_trees.h"

#ifdef ESPALIER_XGBOOST

#include <algorithm>
#include <charconv>
#include <cmath>

#include <xgboost/c_api.h>

#include "core/analysis/some_rows.h"

namespace espalier {
namespace {

using XgboostHandle = std::unique_ptr<void, int (*)(void*)>;

void checkXgboost(int status) {
    if (status != 0) throw Error("boosted trees could not be fitted: {}", XGBGetLastError());
}

/// Some rows as XGBoost takes them.
class TreeRows {
public:
    TreeRows(const Schema& schema, const Samples& all, const Rows& rows)
        : samples_(copyOf(all, rows)), target_(schema.target) {
        const std::vector<InputVariable> variables = schema.inputs.front().variables();
        constexpr size_t kMostCategories = 256;
        const std::vector<ColumnSchema> columns = schema.inputs.front().columns();
        std::vector<float> cells(rows.size() * variables.size());
        std::vector<const char*> types;
        for (const InputVariable& variable : variables) {
            const auto& values = samples_.field(variable.feed).values;
            const auto* codes = std::get_if<Field::Indices>(&values);
            for (size_t row = 0; row < rows.size(); ++row)
                cells[row * variables.size() + types.size()] =
                    codes == nullptr
                        ? std::get<Field::Reals>(values)[row * variable.stride + variable.position]
                    : (*codes)[row] == kNoCategory ? NAN
                                                   : static_cast<float>((*codes)[row]);
            // Splits among thousands of categories are slow, so their codes count as numbers.
            types.push_back(
                codes == nullptr || columns[types.size()].categories.size() > kMostCategories ? "q" : "c");
        }
        std::ranges::replace_if(cells, [](float cell) { return std::isinf(cell); }, NAN);
        DMatrixHandle made = nullptr;
        checkXgboost(XGDMatrixCreateFromMat(cells.data(), rows.size(), variables.size(), NAN, &made));
        matrix_.reset(made);
        checkXgboost(XGDMatrixSetStrFeatureInfo(made, "feature_type", types.data(), types.size()));
        if (schema.weight)
            checkXgboost(XGDMatrixSetFloatInfo(
                made, "weight", std::get<Field::Reals>(samples_.field(kWeightField).values).data(),
                rows.size()));
    }

    DMatrixHandle matrix() const { return matrix_.get(); }

    std::vector<float> truthOf(int32_t row) const {
        const Field& field = samples_.field(target_.field);
        if (const auto* labels = std::get_if<Field::Indices>(&field.values))
            return {static_cast<float>((*labels)[row])};
        std::vector<float> values(field.width);
        field.read(row, values);
        return values;
    }

    /// Makes one of the target's values the label, and returns its mean.
    double label(int64_t value) const {
        std::vector<float> labels(samples_.count);
        double mean = 0;
        for (int32_t row = 0; row < samples_.count; ++row)
            mean += static_cast<double>(labels[row] = truthOf(row)[value]) / samples_.count;
        checkXgboost(XGDMatrixSetFloatInfo(matrix(), "label", labels.data(), labels.size()));
        return mean;
    }

private:
    Samples samples_;
    const TargetSchema& target_;
    XgboostHandle matrix_{nullptr, XGDMatrixFree};
};

/// For all classes, or for one number or label.
class Booster {
public:
    Booster(const TargetSchema& target, int64_t value, const TreeRows& training, const TreeRows& validation,
            int threads, const OnProgress& onProgress) {
        constexpr int kPatience = 15;
        const size_t classes = target.classes.size();
        const bool isNumeric = target.task->targetCells() == TargetCells::Numeric,
                   isWide = target.shape[0] > 2;
        const double mean = training.label(value);
        validation.label(value);
        std::array matrices{training.matrix(), validation.matrix()};
        BoosterHandle made = nullptr;
        checkXgboost(XGBoosterCreate(matrices.data(), matrices.size(), &made));
        booster_.reset(made);
        const std::map<std::string, std::string> settings{
            {"objective", isNumeric     ? "reg:squarederror"
                          : classes > 2 ? "multi:softprob"
                                        : "binary:logistic"},
            {"num_class", std::to_string(classes > 2 ? classes : 0)},
            {"base_score", fmt::format("{}", isNumeric ? mean : 0.5)},
            {"tree_method", "hist"},
            {"eta", isWide ? "0.3" : "0.1"},
            {"nthread", std::to_string(threads)},
            {"verbosity", "0"}};
        for (const auto& [name, setting] : settings)
            checkXgboost(XGBoosterSetParam(made, name.c_str(), setting.c_str()));
        const int most = isWide ? 100 : 400;
        double least = HUGE_VAL;
        for (int round = 0; round < std::min(most, rounds_ + kPatience); ++round) {
            if (onProgress) onProgress(static_cast<double>(round) / most);
            checkXgboost(XGBoosterUpdateOneIter(made, round, training.matrix()));
            if (const double loss = lossOn(validation.matrix(), round); loss < least)
                std::tie(least, rounds_) = std::pair(loss, round + 1);
        }
    }

    /// Adds to each row what it predicts: numbers, or probabilities.
    void predict(const TreeRows& rows, std::vector<std::vector<float>>& answers) const {
        const std::string how = fmt::format(
            R"({{"type": 0, "training": false, "iteration_begin": 0, "iteration_end": {}, "strict_shape": true}})",
            rounds_);
        const bst_ulong* shape = nullptr;
        bst_ulong rank = 0;
        const float* values = nullptr;
        checkXgboost(
            XGBoosterPredictFromDMatrix(booster_.get(), rows.matrix(), how.c_str(), &shape, &rank, &values));
        answers.resize(shape[0]);
        for (size_t row = 0; row < shape[0]; ++row)
            answers[row].insert(answers[row].end(), values + row * shape[1], values + (row + 1) * shape[1]);
    }

private:
    double lossOn(DMatrixHandle matrix, int round) const {
        const char *name = "validation", *said = nullptr;
        checkXgboost(XGBoosterEvalOneIter(booster_.get(), round, &matrix, &name, 1, &said));
        const std::string_view line = said;
        double loss = HUGE_VAL;
        std::from_chars(line.data() + line.rfind(':') + 1, line.data() + line.size(), loss);
        return loss;
    }

    XgboostHandle booster_{nullptr, XGBoosterFree};
    int rounds_ = 1;
};

Outcomes outcomesOfBoosters(const std::vector<Booster>& boosters, const Schema& schema,
                            const Samples& samples, const Outcomes& network) {
    const TreeRows rows(schema, samples, network.rows);
    std::vector<std::vector<float>> answers;
    for (const Booster& booster : boosters) booster.predict(rows, answers);
    Outcomes outcomes{.rows = network.rows, .width = network.width, .groups = network.groups};
    for (int32_t row = 0; std::vector<float> & answer : answers) {
        if (schema.target.classes.size() == 2) answer.insert(answer.begin(), 1 - answer.front());
        if (!schema.target.classes.empty())
            std::ranges::transform(answer, answer.begin(),
                                   [](float chance) { return std::log(chance + 1e-30F); });
        schema.task().addOutcome(outcomes, {answer, rows.truthOf(row++)}, schema.target);
    }
    return outcomes;
}

}  // namespace

std::optional<OwnOutcomes> outcomesOfTrees(const Schema& schema, const Dataset& dataset, const Samples& held,
                                           const OwnOutcomes& network, int threads,
                                           const OnProgress& onProgress) {
    constexpr int64_t kMostColumns = 1000, kMostValues = 30, kMostCells = 4'000'000;
    const TargetSchema& target = schema.target;
    const Split& split = dataset.binding.split;
    const int64_t columns = std::ssize(schema.inputs.front().variables());
    if (!schema.inputs.front().traits().isRow || !target.isUsed() || columns > kMostColumns ||
        target.shape[0] > kMostValues || split.validation.empty())
        return std::nullopt;
    const TreeRows training(
        schema, dataset.samples,
        someTrainingRows(split, std::max<int64_t>(20'000, kMostCells / columns / target.shape[0]))),
        validation(schema, dataset.samples, someValidationRows(split, 10'000));
    // Its threads wait for one another so often that a busy machine makes a small job slower with several.
    if (split.trainingSamples() * columns * target.shape[0] < kMostCells / 4) threads = 1;
    std::vector<Booster> boosters;
    boosters.reserve(target.shape[0]);
    for (int64_t value = 0; value < (target.classes.empty() ? target.shape[0] : 1); ++value)
        boosters.emplace_back(target, value, training, validation, threads, onProgress);
    return OwnOutcomes{outcomesOfBoosters(boosters, schema, held, network.held),
                       outcomesOfBoosters(boosters, schema, dataset.samples, network.training)};
}

}  // namespace espalier

#else

std::optional<espalier::OwnOutcomes> espalier::outcomesOfTrees(
    const Schema& /*schema*/, const Dataset& /*dataset*/, const Samples& /*held*/,
    const OwnOutcomes& /*network*/, int /*threads*/, const OnProgress& /*onProgress*/) {
    return std::nullopt;
}

#endif
