// The labels of the task anomaly. One value of a column means normal, and any other an anomaly.
#pragma once

#include "core/data/source.h"
#include "core/data/table/column_study.h"

namespace espalier {

/// As in "anomaly", "is_fault" or "label".
bool isNamedLikeFaults(std::string_view name);
/// A column that is named so and has few values, if there is one. Taken for an input, it would give the
/// answer away.
std::optional<size_t> findFaultColumn(const Table& table);

/// Keeps the rows that it labels as anomalies out of training.
StudiedColumn studyFaults(const Table& table, const Column& cells, const NumberReader& reader,
                          const DataSpec& spec, Study& study);
/// `labels` may be null. The only category of its column is the label that means normal.
TargetSchema fitFaults(const StudiedColumn* labels);
/// Adds each row's Fault as the target, and a weight that is 0 for an anomaly. `cells` may be null.
void encodeFaults(const Column* cells, const DataSpec& spec, const TargetSchema& target, Rows rows,
                  Samples& samples);

}  // namespace espalier
