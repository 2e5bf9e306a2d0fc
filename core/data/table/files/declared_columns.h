// Formats of table that say what their own columns are: Weka's ARFF, and Orange's three header lines.
#pragma once

#include "core/data/io/text_reader.h"
#include "core/data/table/files/records.h"
#include "core/data/table/table.h"

namespace espalier {

/// By the start of a file.
bool isArff(std::string_view text);
Table readArff(TextReader& text);

/// Says whether the records begin with Orange's names, types and roles, and if so notes them in the table.
bool readOrangeHeader(const std::vector<Record>& records, Table& table);

}  // namespace espalier
