// What a kind of data must define: how to recognise it, open it and list its files. Each is one function
// beside its reader, and is listed in data_kind.cpp.
#pragma once

#include "core/data/source.h"

namespace espalier {

struct DataKind {
    /// As in data.kind, with a row in core/project/data_formats.cpp.
    std::string type;
    /// The spec that suits a path, by its name and first bytes, and the template. None if it is other data.
    std::optional<DataSpec> (*recognise)(const Path& path, std::string_view templateName) = nullptr;
    std::unique_ptr<Source> (*open)(const Reading& reading);
    /// All that the data at a path consists of. If null, that is the file, or the files in the folder.
    std::vector<Path> (*files)(const DataSpec& spec, const Path& path) = nullptr;
    /// The part that a finished model is shown, if the data has a test set of its own. May be null.
    Path (*testPart)(const Path& path) = nullptr;
    /// Other data for a trained model. If null, it is opened and encoded.
    Samples (*readSamples)(const Schema& schema, const Path& path, bool withTarget) = nullptr;
    /// Whether the user can name its columns. If null, that is so when it has a table.
    bool (*hasNamedColumns)(const DataSpec& spec) = nullptr;
    /// What to call data that has no path.
    std::string (*title)(const DataSpec& spec) = nullptr;
    /// For a kind that offers no choice of task: the one that it has.
    const Task* onlyTask = nullptr;
};

/// In the order in which they try to recognise a path.
const std::vector<DataKind>& dataKinds();
const DataKind& dataKind(const DataSpec& spec);

std::unique_ptr<Source> openSource(const Reading& reading);
bool hasNamedColumns(const DataSpec& spec);

DataKind toyKind();
DataKind arraysKind();
DataKind chessKind();
DataKind sparseKind();
DataKind imagesKind();
DataKind tableKind();
DataKind recordingsKind();
DataKind soundsKind();
DataKind randomKind();

/// For rows of numbers and categories, with the preprocessing that suits the template.
DataSpec specForRows(std::string kind, const Path& path, std::string_view templateName);
/// For a folder of pictures, or a table that names them.
DataSpec picturesAt(const Path& path);
/// The same table, read as recordings or as rows again. What applies only to the other is dropped.
DataSpec asRecordings(const DataSpec& table);
DataSpec asRows(const DataSpec& recordings);
/// With the settings that suit the task, in place of those that suited another.
void setTask(DataSpec& spec, const std::string& task);
/// Whether the start of a text file matches a regular expression.
bool beginsLike(const Path& path, const std::string& pattern);

}  // namespace espalier
