// Several labels for one sample: from a column of tags such as "crack;rust", or from a yes-or-no column each.
#pragma once

#include "core/data/source.h"
#include "core/data/table/column_study.h"

namespace espalier {

constexpr int64_t kMostLabels = 1000;

/// A cell such as "crack;rust", all of whose parts are cells or occur in others. Empty if there is none.
std::string firstListOfTags(const Names& cells);
/// All the labels in these cells, in natural order.
Names tagsIn(const Names& cells);
/// Such a cell is not missing: its sample has no label.
bool listsNoTags(const Column& cells, int32_t row);

/// Whether it holds both, and nothing else. It may have been read as numbers.
bool holdsYesAndNo(const StudiedColumn& column);

/// 1 or 0 for each label. Rows for which that is not known are taken out.
Field encodeTags(const Table& table, const std::vector<size_t>& indices, const Reading& reading,
                 const TargetSchema& schema, Rows& rows);

}  // namespace espalier
