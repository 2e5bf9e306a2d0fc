#include "core/model/prediction_files.h"

#include <algorithm>
#include <bit>

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include "core/base/parallel.h"
#include "core/data/io/writing.h"
#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

using WriteBytes = std::function<void(std::string_view)>;

Names headingsOf(const PredictionJob& job, int64_t width) {
    if (job.layer.empty()) return job.model.schema.task().predictionColumns(job.model.schema.target, width);
    Names headings;
    for (int64_t index = 0; index < width; ++index)
        headings.push_back(fmt::format("{}_{}", job.layer, index));
    return headings;
}

class CsvWriter {
public:
    CsvWriter(const PredictionJob& job, const WriteBytes& write)
        : job_(job), samples_(job.samples), write_(write) {}

    void operator()(int32_t first, const Predictions& run) {
        constexpr int64_t kValuesInAPiece = 1 << 14;
        const int64_t rows = run.shape[0], width = std::ssize(run.values) / rows;
        if (first == 0) writeHeadings(width);
        const int64_t pieceRows = divideUp(kValuesInAPiece, width);
        Names pieces(divideUp(rows, pieceRows));
        forEachInParallel(std::ssize(pieces), [&](int64_t piece) {
            std::string text;
            for (int64_t row = piece * pieceRows; row < std::min(rows, (piece + 1) * pieceRows); ++row)
                appendRow(static_cast<int32_t>(first + row),
                          std::span(run.values).subspan(row * width, width), run.needDoubles, text);
            pieces[piece] = std::move(text);
        });
        std::ranges::for_each(pieces, write_);
    }

private:
    void writeHeadings(int64_t width) {
        std::string text;
        for (const TextColumn& id : samples_.ids) text += csvText(id.name) + ',';
        const Names headings = headingsOf(job_, width);
        cells_ = headings.size();
        for (const std::string& heading : headings) text += csvText(heading) + ',';
        if (!samples_.unusable.empty()) text += "problem,";
        text.back() = '\n';
        write_(text);
    }

    /// Predictions are preceded by what their task decides from them.
    void appendRow(int32_t row, std::span<const double> values, bool needDoubles, std::string& text) const {
        for (const TextColumn& id : samples_.ids) text += csvText(id[row]) + ',';
        if (const auto problem = samples_.unusable.find(row); problem != samples_.unusable.end()) {
            text += fmt::format("{}{}\n", std::string(cells_, ','), csvText(problem->second));
            return;
        }
        const Model& model = job_.model;
        for (const std::string& cell : job_.layer.empty() ? model.schema.task().decisionCells(
                                                                values, model.schema.target, model.threshold)
                                                          : Names())
            text += csvText(cell) + ',';
        std::array<char, 32> cell{};
        for (const double value : values) {
            char* const end =
                needDoubles ? fmt::format_to(cell.data(), FMT_COMPILE("{},"), value)
                            : fmt::format_to(cell.data(), FMT_COMPILE("{},"), static_cast<float>(value));
            text.append(cell.data(), end - cell.data());
        }
        if (samples_.unusable.empty()) text.pop_back();
        text += '\n';
    }

    const PredictionJob& job_;
    const Samples& samples_;
    const WriteBytes& write_;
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
