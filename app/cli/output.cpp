#include "app/cli/output.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "core/base/text.h"

namespace espalier::cli {
namespace {

bool isQuiet = false;

size_t lettersIn(const std::string& text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void setQuiet(bool quiet) { isQuiet = quiet; }

void printResult(const PrintOptions& arguments, const Json& json, const std::string& text) {
    if (isQuiet) return;
    const std::string result = arguments.json ? formatJson(json) : text;
    if (std::fwrite(result.data(), 1, result.size(), stdout) != result.size() || std::fflush(stdout) != 0) {
        throw Error("the output cannot be written: {}.", std::strerror(errno));
    }
}

void printAside(const std::string& text) {
    if (!isQuiet) std::fputs(text.c_str(), stderr);
}

std::string problemLine(const Problem& problem) {
    return fmt::format("{}: {}\n", problem.severityName(), problem.message);
}

void printProblems(const std::vector<Problem>& problems) {
    for (const Problem& problem : problems) printAside(problemLine(problem));
}

std::string aligned(const TextRows& rows) {
    std::vector<size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], lettersIn(row[column]));
    }
    std::string text;
    for (const auto& row : rows) {
        std::string line = "  ";
        for (size_t column = 0; column < row.size(); ++column) {
            line += row[column] + std::string(widths[column] + 2 - lettersIn(row[column]), ' ');
        }
        text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    return text;
}

std::string cautionsText(const Progress& progress) {
    std::string text;
    for (const std::string& caution : progress.cautions)
        text += fmt::format("This score may be too good. {}\n", caution);
    return text;
}

Json scoreJson(const Score& score, const Schema& schema) {
    Json json{{"samples", score.samples}, {"loss", score.loss}, {schema.metric().name, score.metric}};
    for (const auto& [name, value] : score.others) json[name] = value;
    return json;
}

std::string scoreText(const Score& score, const Schema& schema) {
    std::string text = fmt::format("loss {:.4g}, {} {}", score.loss, schema.metric().name,
                                   schema.metric().text(score.metric));
    for (const auto& [name, value] : score.others) text += fmt::format(", {} {}", name, figureText(value));
    return text;
}

std::string taskText(const Dataset& dataset) {
    const Schema& schema = dataset.binding.schema;
    std::string heads;
    for (const TargetSchema* target : schema.targets())
        heads += (heads.empty() ? "" : ", and ") + target->task->name() +
                 (schema.furtherTargets.empty() ? "" : " of " + inQuotes(target->name())) +
                 (!target->classNames().empty()
                      ? (target->task == &detectionTask() ? " of " : " into ") + listed(target->classNames())
                  : !target->labels.empty() ? " with " + listed(target->labels)
                                            : "");
    const std::string target = dataset.summary.targets.empty()
                                   ? ""
                                   : fmt::format("{} {}: ", schema.target.isAnomaly() ? "Labels" : "Target",
                                                 listed(dataset.summary.targets));
    const Split& split = dataset.binding.split;
    const int64_t window = schema.inputs.front().traits().window;
    const std::string task =
        schema.target.shape.empty()
            ? "No target"
            : heads + (schema.target.isForecast() ? " of " + counted(schema.target.shape[0], "step") : "") +
                  (window == 0 ? ""
                               : fmt::format(schema.target.isAnomaly() ? fmt::runtime(", from {} at a time")
                                                                       : fmt::runtime(", from the {} before"),
                                             counted(window, "row")));
    return fmt::format("{}{}.\n{}: {} for training, {} for validation, {} for the test{}.\n", target,
                       target.empty() && schema.target.isAnomaly() ? "Task: " + task : task,
                       counted(dataset.summary.samples, "sample"), split.trainingSamples(),
                       split.validation.size(), dataset.testRows().size(),
                       dataset.ownTest ? " (from its own set)" : "");
}

}  // namespace espalier::cli
