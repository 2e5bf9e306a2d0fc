// How far a run has come. With the tensors, this is all that it needs to go on exactly as it would have.
#pragma once

#include "core/base/history.h"
#include "core/model/device.h"
#include "core/steps/score.h"

namespace espalier {

struct EpochRecord {
    /// Counted from 1.
    int64_t epoch = 0;
    int64_t step = 0;
    double seconds = 0;
    double learningRate = 0;
    Score training;
    /// Of no samples if nothing is held out.
    Score validation;
};

/// The training score of the few steps that end at `step`.
struct CurvePoint {
    int64_t step = 0;
    double seconds = 0;
    double learningRate = 0;
    Score score;
};

struct Progress {
    int64_t step = 0;
    /// Training time, over all sittings.
    double seconds = 0;
    /// Of the epoch under way.
    Totals totals;
    History<EpochRecord> history;
    /// 0 until an epoch has ended.
    int64_t bestEpoch = 0;
    /// Where the last step ran. The same bits follow only on the same device, threads and methods.
    Device device;
    /// All that flatters the run's scores.
    Names cautions;
    /// The one among them that its first weights bring, and that passes on to its forks. May be empty.
    std::string inheritedCaution;
    /// For a fork, where its first weights came from: "run-1, step 120".
    std::string origin;

    /// What a schedule reacts to, for each epoch.
    Numbers losses() const;
    /// Whether the last epoch, or early stopping, has ended the run.
    bool isFinished(const Training& training, int64_t stepsPerEpoch) const;
    /// The validation score of the weights that prediction and export use by default.
    Score bestScore() const { return bestEpoch == 0 ? Score() : history[bestEpoch - 1].validation; }
};

/// By the validation figure that the training monitors.
bool isBetter(const Score& score, const Score& other, const Training& training);

std::string formatProgress(const Progress& progress);
Progress parseProgress(std::string_view text);

/// The text of metrics.csv.
std::string metricsCsv(const History<EpochRecord>& history, const Schema& schema);

}  // namespace espalier
