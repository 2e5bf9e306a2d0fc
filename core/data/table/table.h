// Named columns of cells: a table from a file, or the labels of pictures or arrays.
#pragma once

#include "core/data/table/column.h"
#include "core/project/problem.h"
#include "core/project/project.h"
#include "core/samples/split.h"

namespace espalier {

struct Table {
    /// How a user finds a row: by a line of text, a sheet's row, an index from 0, or the file in column 0.
    enum class Naming { Line, SheetRow, Index, File };

    std::vector<Column> columns;
    Naming naming = Naming::Index;
    /// For lines and sheet rows: where each row begins, counted from 1.
    std::vector<int32_t> lines;
    /// By row, if the data brings its own split.
    std::vector<Part> parts;
    std::vector<Problem> notes;
    /// Rows of empty cells, in a table that keeps them; and the rows that follow such rows, in any.
    Rows blankRows, afterBlanks;
    /// By row, what its picture or array holds. Empty if the cells are the samples.
    std::vector<uint64_t> contents;
    /// What the file says of its own columns, as a project would.
    std::map<std::string, SettingValues> declared;
    Names declaredTargets;

    /// As the settings of those names would say it; empty if it does not apply.
    std::string separator, sheet;
    Value header;
    std::vector<std::string> sheets;
    /// Of a folder that is read as one table: the first row of each file, and its name.
    std::vector<std::pair<int32_t, std::string>> files;

    int32_t rows() const { return columns.empty() ? 0 : columns.front().size(); }
    /// What data.exclude calls the row.
    std::string keyOf(int32_t row) const;
    /// "line 5"
    std::string nameOf(int32_t row) const;
    /// "line 5, column "a"" or "cell C5, column "a""
    std::string nameOf(int32_t row, const Column& column) const;
    /// The first few, in a sentence.
    std::string namesOf(const Rows& rows) const;
    uint64_t hash() const;
};

/// The part of a split that a folder or an array is named for, as in "train", "val" or "Testing".
std::optional<Part> partNamed(std::string_view name);

TextColumn textOf(const Column& column);

/// "C5", from a column counted from 0.
std::string cellReference(int column, int row);

/// Finds columns by name: exactly if it can, and otherwise whatever their letter case.
class ColumnFinder {
public:
    explicit ColumnFinder(const Table& table);

    std::optional<size_t> find(const std::string& name) const;
    /// Throws an Error that suggests the nearest name.
    size_t require(const std::string& name) const;

private:
    std::vector<std::string> names_;
    std::map<std::string, size_t> exact_;
    std::multimap<std::string, size_t> folded_;
};

}  // namespace espalier
