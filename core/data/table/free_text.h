// Decides whether a column of free text is worth reading.
#pragma once

#include "core/data/table/column_study.h"

namespace espalier {

/// Whether its cells are sentences or phrases, and no names, codes or lists of tags.
bool holdsProse(const Column& column);
/// Whether its cells are mostly letters, as names are and ids are not.
bool holdsWords(const Column& column);

/// Whether a quick linear model of its words predicts, on rows that it has not seen, what one of the `others`
/// leaves unexplained.
bool helpsToPredict(const Column& cells, const StudiedColumn& target,
                    const std::vector<const StudiedColumn*>& others, const Rows& rows);

}  // namespace espalier
