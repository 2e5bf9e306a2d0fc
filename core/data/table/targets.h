// The target columns of a table, and which rows have them. Pictures and arrays keep their labels in a table
// too.
#pragma once

#include "core/data/source.h"
#include "core/data/table/column_study.h"
#include "core/data/table/exclusions.h"

namespace espalier {

/// Leaves in the study's rows only those with every target, and adds their strata and any problems.
std::vector<StudiedColumn> studyTargets(const Table& table, const std::vector<size_t>& indices,
                                        const NumberReader& reader, const DataSpec& spec, Study& study);

/// A schema with heads and no inputs. Each column of classes has a head of its own, and all other columns
/// share one.
Schema fitTargets(const std::vector<StudiedColumn>& targets, const DataSpec& spec, const Rows& training);

/// Adds each head's field to `samples`, and marks those of `rows` that have all targets as labelled.
/// `indices` are the target's columns; those of several heads are found by name.
void encodeTargets(const Table& table, const std::vector<size_t>& indices, const Reading& reading,
                   const Schema& schema, Rows rows, Samples& samples);

/// Makes rows with an equal cell stay on one side of the split, and says so.
void groupBy(const Column& column, Study& study);

}  // namespace espalier
