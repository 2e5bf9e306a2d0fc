// explain: the ranking of the columns, one column's curve, or each column's share in some predictions.
#include <algorithm>

#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/progress_line.h"
#include "core/analysis/column_curve.h"
#include "core/analysis/column_shares.h"
#include "core/analysis/explanations.h"
#include "core/analysis/matrices.h"
#include "core/analysis/recording_maps.h"
#include "core/analysis/some_rows.h"
#include "core/analysis/word_shares.h"
#include "core/data/io/files.h"
#include "core/data/io/writing.h"
#include "core/data/table/values/cells.h"

namespace espalier::cli {
namespace {

/// The head, and the value of its prediction, that --of names.
struct Explained {
    Model model;
    std::optional<size_t> value;
};

Explained explainedBy(const ExplainArguments& arguments, const Model& model) {
    if (arguments.of.empty()) return {model};
    Names known;
    for (size_t head = 0; const TargetSchema* target : model.schema.targets()) {
        const Names names = target->valueNames();
        if (const auto found = std::ranges::find(names, arguments.of); found != names.end())
            return {model.withHeadFirst(head), found - names.begin()};
        if (target->name() == arguments.of) return {model.withHeadFirst(head)};
        known.insert(known.end(), names.begin(), names.end());
        ++head;
    }
    throw Error("the model has no class, label or target {}. {}", inQuotes(arguments.of),
                suggestion(arguments.of, known));
}

std::string csvOfRows(const TextRows& rows) {
    std::string text;
    for (const Names& row : rows) text += fmt::format("{}\n", fmt::join(row, ","));
    return text;
}

void printOrWrite(const ExplainArguments& arguments, const Json& json, const std::string& text,
                  const TextRows& cells) {
    if (!arguments.output.empty()) writeFile(arguments.output, csvOfRows(cells));
    printResult(arguments, json,
                arguments.output.empty() ? text : fmt::format("Wrote {}.\n", named(arguments.output)));
}

void printRanking(const ExplainArguments& arguments, const Explained& explained, const Dataset& dataset) {
    const Task& task = explained.value ? regressionTask() : explained.model.schema.task();
    Json columns = Json::array();
    const bool isRecording = explained.model.schema.inputs.front().traits().isRecording;
    const Metric& metric = (isRecording ? classificationTask() : task).metrics().front();
    TextRows table{
        {isRecording ? "channel" : "column", isRecording ? "share" : task.importanceTitle(), "deviation"}},
        cells{{"column", "importance", "deviation"}};
    for (const auto& [column, cost, deviation] :
         permutationImportance(explained.model, dataset, arguments.device,
                               ProgressLine("Shuffling each column").callback(), explained.value)) {
        columns.push_back({{"name", column}, {"importance", cost}, {"deviation", deviation}});
        table.push_back({column, metric.text(cost), metric.text(deviation)});
        cells.push_back({csvText(column), toText(cost), toText(deviation)});
    }
    printOrWrite(arguments, {{"columns", columns}}, aligned(table), cells);
}

void printCurve(const ExplainArguments& arguments, const Explained& explained, const Samples& samples,
                const Rows& rows) {
    const TargetSchema& target = explained.model.schema.target;
    ColumnCurve curve = columnCurve(explained.model, samples, rows, arguments.column, arguments.device);
    if (explained.value || target.classes.size() == 2)
        curve.lines = {curve.lines[explained.value.value_or(1)]};
    Json json{{"column", curve.column},
              {"rows", curve.rows},
              {"values", curve.isOfCategories ? Json(curve.labels) : Json(curve.values)}};
    TextRows table{{curve.column}}, cells{{csvText(curve.column)}};
    for (size_t point = 0; point < curve.values.size(); ++point) {
        table.push_back({curve.labels[point]});
        cells.push_back({curve.isOfCategories || curve.isOfDates ? csvText(curve.labels[point])
                                                                 : toText(curve.values[point])});
    }
    for (const auto& [name, mean, low, high] : curve.lines) {
        json["curves"].push_back({{"name", name}, {"mean", mean}, {"low", low}, {"high", high}});
        const std::string heading = target.units().empty() ? "p_" + name : name;
        table.front().insert(table.front().end(), {heading, "middle 80% of rows"});
        cells.front().insert(cells.front().end(),
                             {csvText(heading), csvText("low_" + name), csvText("high_" + name)});
        for (size_t point = 0; point < mean.size(); ++point) {
            table[point + 1].insert(
                table[point + 1].end(),
                {figureText(mean[point]), figureText(low[point]) + " to " + figureText(high[point])});
            cells[point + 1].insert(cells[point + 1].end(),
                                    {toText(mean[point]), toText(low[point]), toText(high[point])});
        }
    }
    constexpr size_t kMostShown = 4;
    for (Names& row : table) row.resize(std::min(row.size(), 1 + 2 * kMostShown));
    printOrWrite(arguments, json,
                 fmt::format("The mean prediction for {}, if each had this value:\n{}{}",
                             counted(curve.rows, "row"), aligned(table),
                             curve.lines.size() > kMostShown
                                 ? "There are more. Choose one with --of, or write all with -o FILE.csv.\n"
                                 : ""),
                 cells);
}

void printMaps(const ExplainArguments& arguments, const Model& model, const Samples& samples,
               const Rows& usable) {
    const std::vector<Array> maps =
        recordingMaps(model, samples, usable, arguments.device, ProgressLine("Working it out").callback());
    TextRows cells(1);
    for (const TextColumn& id : samples.ids) cells.front().push_back(csvText(id.name));
    cells.front().emplace_back("step");
    for (const std::string& name : model.schema.inputs.front().as<SequenceInput>().channelNames())
        cells.front().push_back(csvText(name));
    for (size_t index = 0; index < maps.size(); ++index) {
        for (int64_t step = 0; step < maps[index].shape[0]; ++step) {
            Names& line = cells.emplace_back();
            for (const TextColumn& id : samples.ids) line.push_back(csvText(id[usable[index]]));
            line.push_back(std::to_string(step + 1));
            for (const float value : rowOf(maps[index], step)) line.push_back(fmt::format("{:.4g}", value));
        }
    }
    printOrWrite(arguments, {{"recordings", maps.size()}}, csvOfRows(cells), cells);
}

/// With no column named, it is so for a model of one text alone.
bool asksForWords(const ExplainArguments& arguments, const Schema& schema) {
    return schema.hasText() &&
           (arguments.column.empty()
                ? !hasColumns(schema)
                : std::ranges::any_of(textsOf(schema.inputs.front()), [&](const ColumnSchema& text) {
                      return foldCase(text.name) == foldCase(arguments.column);
                  }));
}

/// Each word of the user's rows or, with none, the words that tell most in validation.
void printWords(const ExplainArguments& arguments, const Explained& explained, const Samples& samples,
                const Rows& rows) {
    std::vector<TextShares> found =
        wordShares(explained.model, samples, rows, explained.value, arguments.device,
                   ProgressLine("Leaving out each word").callback());
    std::erase_if(found, [&](const TextShares& own) {
        return !arguments.column.empty() && foldCase(own.column) != foldCase(arguments.column);
    });
    const Names names = explained.model.schema.target.valueNames();
    const bool isOverall = arguments.rows.empty();
    Json words = Json::array();
    TextRows table{{"of", "word", isOverall ? "texts" : "row", "share"}}, cells = table;
    const auto add = [&](size_t value, const std::string& word, int64_t number, double share) {
        words.push_back({{"of", names[value]}, {"word", word}, {table.front()[2], number}, {"share", share}});
        table.push_back({names[value], word, std::to_string(number), figureText(share, 3)});
        cells.push_back({csvText(names[value]), csvText(word), std::to_string(number), toText(share)});
    };
    if (isOverall) {
        for (const TellingWord& word : tellingWords(found, explained.model.schema.target,
                                                    names.size() > 5 && !explained.value ? 3 : 15))
            add(word.value, word.word, word.texts, word.share);
    }
    for (const TextShares& own : isOverall ? std::span<TextShares>() : std::span(found)) {
        for (const auto& [begin, end, share] : own.words)
            add(own.value, own.text.substr(begin, end - begin), own.row + 1, share);
    }
    printOrWrite(arguments, {{"words", words}}, aligned(table), cells);
}

void printShares(const ExplainArguments& arguments, const Explained& explained, const Dataset& dataset,
                 const Samples& samples, const Rows& usable) {
    const Schema& schema = explained.model.schema;
    const std::vector<ColumnShares> found =
        columnShares(explained.model, dataset, samples, usable, explained.value, arguments.device,
                     ProgressLine("Sharing out").callback());
    const std::vector<InputVariable> variables = schema.inputs.front().variables();
    const Names names = schema.target.valueNames();
    TextRows cells(1 + samples.count);
    for (const TextColumn& id : samples.ids) {
        cells.front().push_back(csvText(id.name));
        for (int32_t row = 0; row < samples.count; ++row) cells[row + 1].push_back(csvText(id[row]));
    }
    cells.front().insert(cells.front().end(), {"of", "prediction", "base"});
    for (const InputVariable& variable : variables)
        cells.front().push_back(csvText("share_" + variable.name));
    Json rows(static_cast<size_t>(samples.count), Json());
    for (size_t index = 0; index < usable.size(); ++index) {
        const auto& [value, usual, prediction, shares] = found[index];
        Json& row = rows[usable[index]] = {{"of", names[value]}, {"prediction", prediction}, {"base", usual}};
        Names& line = cells[usable[index] + 1];
        line.insert(line.end(), {csvText(names[value]), toText(prediction), toText(usual)});
        for (size_t variable = 0; variable < shares.size(); ++variable) {
            row["shares"][variables[variable].name] = shares[variable];
            line.push_back(toText(shares[variable]));
        }
    }
    for (Names& line : cells) line.resize(cells.front().size());
    printOrWrite(arguments, {{"rows", rows}}, csvOfRows(cells), cells);
}

}  // namespace

int explain(const ExplainArguments& arguments) {
    const Checkpoint checkpoint = chosenCheckpoint(arguments);
    const Model& model = checkpoint.model;
    if (model.schema.hasPictures() && arguments.column.empty()) return explainPictures(arguments, model);
    if (!arguments.output.empty() && endingOf(arguments.output) != ".csv")
        throw Error("{} must end with \".csv\".", named(arguments.output));
    checkOutput(arguments.output, arguments.force, model.project.data, {arguments.rows});
    const Explained explained = explainedBy(arguments, model);
    if (arguments.rows.empty()) {
        const Dataset dataset = ownDataOf(checkpoint);
        if (asksForWords(arguments, model.schema)) {
            printWords(arguments, explained, dataset.samples, someValidationRows(dataset.binding.split, 300));
            return 0;
        }
        arguments.column.empty() ? printRanking(arguments, explained, dataset)
                                 : printCurve(arguments, explained, dataset.samples, rowsForCurves(dataset));
        return 0;
    }
    const Samples samples = loadSamples(model.project.data, model.schema, arguments.rows, false,
                                        ProgressLine("Reading the data").callback());
    printProblems(samples.notes);
    Rows usable = allRows(samples.count);
    std::erase_if(usable, [&](int32_t row) { return samples.unusable.contains(row); });
    if (asksForWords(arguments, model.schema)) {
        printWords(arguments, explained, samples, usable);
        return 0;
    }
    if (arguments.column.empty() && model.schema.inputs.front().traits().isRecording) {
        printMaps(arguments, model, samples, usable);
        return 0;
    }
    arguments.column.empty() ? printShares(arguments, explained, ownDataOf(checkpoint), samples, usable)
                             : printCurve(arguments, explained, samples, someOf(usable, 10'000));
    return 0;
}

}  // namespace espalier::cli
