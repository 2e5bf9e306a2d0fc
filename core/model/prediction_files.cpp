#include "core/model/prediction_files.h"

#include <algorithm>
#include <bit>

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include "core/base/parallel.h"
#include "core/data/io/writing.h"
#include "core/data/table/table_encoding.h"
#include "core/data/table/values/cells.h"
#include "core/model/scene_prediction_files.h"
#include "core/project/network/outputs.h"

namespace espalier {
namespace {

using WriteBytes = std::function<void(std::string_view)>;

/// Where there are several heads, each heading names its own: "p_yes" becomes "p_churn_yes".
Names headingsOf(const ModelOutput& output, int64_t width, bool hasSeveralHeads) {
    if (output.kind == ModelOutput::Kind::Unfamiliar) return {output.port};
    const TargetSchema& target = *output.target;
    Names headings = target.task->predictionColumns(target, width);
    for (std::string& heading : headings) {
        const size_t stem = std::min(heading.find('_'), heading.size());
        if (hasSeveralHeads && target.columns.size() == 1) heading.insert(stem, '_' + target.name());
        if (output.kind != ModelOutput::Kind::Prediction)
            heading.replace(0, stem, output.kind == ModelOutput::Kind::Low ? "low" : "high");
    }
    return headings;
}

class CsvWriter {
public:
    CsvWriter(const PredictionJob& job, const WriteBytes& write)
        : job_(job), samples_(job.samples), write_(write), outputs_(outputsOf(job.model.schema)) {
        for (const Column& column :
             job.inputs != nullptr ? std::span(job.inputs->columns) : std::span<const Column>()) {
            if (std::ranges::count(samples_.ids, column.name, &TextColumn::name) == 0)
                inputs_.push_back(&column);
        }
    }

    void operator()(int32_t first, const Predictions& run) {
        constexpr int64_t kValuesInAPiece = 1 << 14;
        const int64_t rows = run.shape[0];
        if (first == 0) writeHeadings(run);
        const int64_t pieceRows = divideUp(kValuesInAPiece, static_cast<int64_t>(cells_));
        Names pieces(divideUp(rows, pieceRows));
        forEachInParallel(std::ssize(pieces), [&](int64_t piece) {
            std::string text;
            for (int64_t row = piece * pieceRows; row < std::min(rows, (piece + 1) * pieceRows); ++row)
                appendRow(static_cast<int32_t>(first + row), run, row, text);
            pieces[piece] = std::move(text);
        });
        std::ranges::for_each(pieces, write_);
    }

private:
    /// Calls `visit` with each output that is written, and its values.
    template <class Visit>
    void forEachOutput(const Predictions& run, Visit visit) const {
        for (size_t index = 0; index <= run.others.size(); ++index) {
            const ModelOutput::Kind kind = outputs_[index].kind;
            if (kind == ModelOutput::Kind::Anomaly) continue;  // The prediction says so in words.
            if (job_.withIntervals || (kind != ModelOutput::Kind::Low && kind != ModelOutput::Kind::High))
                visit(outputs_[index], index == 0 ? run : run.others[index - 1]);
        }
    }

    void writeHeadings(const Predictions& run) {
        std::string text;
        for (const TextColumn& id : samples_.ids) text += csvText(id.name) + ',';
        Names headings;
        forEachOutput(run, [&](const ModelOutput& output, const Predictions& own) {
            const int64_t width = std::ssize(own.values) / own.shape[0];
            if (job_.layer.empty())
                std::ranges::copy(headingsOf(output, width, !job_.model.schema.furtherTargets.empty()),
                                  std::back_inserter(headings));
            for (int64_t index = 0; !job_.layer.empty() && index < width; ++index)
                headings.push_back(fmt::format("{}_{}", job_.layer, index));
        });
        cells_ = headings.size();
        for (const std::string& heading : headings) text += csvText(heading) + ',';
        for (const Column* column : inputs_) text += csvText(column->name) + ',';
        if (!samples_.unusable.empty()) text += "problem,";
        text.back() = '\n';
        write_(text);
    }

    void appendRow(int32_t row, const Predictions& run, int64_t inRun, std::string& text) const {
        for (const TextColumn& id : samples_.ids) text += csvText(id[row]) + ',';
        const auto problem = samples_.unusable.find(row);
        if (problem != samples_.unusable.end()) {
            text.append(cells_, ',');
        } else {
            forEachOutput(run, [&](const ModelOutput& output, const Predictions& own) {
                const size_t width = own.values.size() / own.shape[0];
                appendValues(output, std::span(own.values).subspan(inRun * width, width), own.needDoubles,
                             text);
            });
        }
        for (const Column* column : inputs_) {
            const std::string cell = cellText(*column, row, &samples_);
            text += (anyNumber(cell) && cell.find(',') == std::string::npos ? cell : csvText(cell)) + ',';
        }
        if (problem != samples_.unusable.end()) text += csvText(problem->second);
        if (samples_.unusable.empty()) text.pop_back();
        text += '\n';
    }

    /// They are preceded by what their task decides from them.
    void appendValues(const ModelOutput& output, std::span<const double> values, bool needDoubles,
                      std::string& text) const {
        const TargetSchema& target = *output.target;
        for (const std::string& cell :
             job_.layer.empty() && output.kind == ModelOutput::Kind::Prediction
                 ? target.task->decisionCells(values, target,
                                              output.head == 0 ? job_.model.threshold : std::nullopt)
                 : Names())
            text += csvText(cell) + ',';
        std::array<char, 32> cell{};
        for (const double value : values) {
            char* const end =
                needDoubles ? fmt::format_to(cell.data(), FMT_COMPILE("{},"), value)
                            : fmt::format_to(cell.data(), FMT_COMPILE("{},"), static_cast<float>(value));
            text.append(cell.data(), end - cell.data());
        }
    }

    const PredictionJob& job_;
    const Samples& samples_;
    const WriteBytes& write_;
    std::vector<ModelOutput> outputs_;
    std::vector<const Column*> inputs_;
    size_t cells_ = 0;
};

std::string npyHeader(const Shape& shape, size_t valueBytes) {
    static_assert(std::endian::native == std::endian::little);
    std::string header = fmt::format("{{'descr': '<f{}', 'fortran_order': False, 'shape': ({},), }}",
                                     valueBytes, fmt::join(shape, ", "));
    constexpr size_t kPrefix = 10;
    header.append(63 - (kPrefix + header.size()) % 64, ' ') += '\n';
    std::string bytes = "\x93NUMPY\x01";
    bytes += {'\0', static_cast<char>(header.size() & 0xff), static_cast<char>(header.size() >> 8)};
    return bytes + header;
}

template <class Real>
std::string_view bytesIn(const std::vector<Real>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Real)};
}

void writeNpy(int32_t samples, int32_t first, const Predictions& run, const WriteBytes& write) {
    Shape shape = run.shape;
    shape[0] = samples;
    if (first == 0) write(npyHeader(shape, run.needDoubles ? sizeof(double) : sizeof(float)));
    write(run.needDoubles ? bytesIn(run.values) : bytesIn(run.asFloats().values));
}

}  // namespace

void streamPredictions(const PredictionJob& job, const WriteBytes& write) {
    if (job.format == PredictionJob::Format::Npy && job.layer.empty() &&
        (job.withIntervals || !job.model.schema.furtherTargets.empty()))
        throw Error("a .npy file holds one array, so it has no room for intervals or several heads. Write a "
                    ".csv file.");
    if (job.model.schema.target.scene && job.layer.empty()) {
        if (job.format == PredictionJob::Format::Npy)
            throw Error("each picture has a size of its own, so they do not fit one array. Write a folder, "
                        "or a .csv file.");
        return write(sceneTable(job));
    }
    CsvWriter csv(job, write);
    predictInRuns(job.model, job.samples, job.device, job.layer, [&](int32_t first, const Predictions& run) {
        if (job.format == PredictionJob::Format::Csv) {
            csv(first, run);
        } else {
            writeNpy(job.samples.count, first, run, write);
        }
        if (job.onProgress) job.onProgress(static_cast<double>(first + run.shape[0]) / job.samples.count);
    });
}

void savePredictions(const PredictionJob& job, const Path& path) {
    PendingFile file(path);
    int64_t length = 0;
    streamPredictions(job, [&](std::string_view bytes) {
        file.write(bytes, length);
        length += std::ssize(bytes);
    });
    PendingFile::commit({&file, 1});
}

std::string npyBytes(const Array& array) {
    return npyHeader(array.shape, sizeof(float)).append(bytesIn(array.values));
}

}  // namespace espalier
