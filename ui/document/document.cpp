#include "ui/document/document.h"

#include "core/data/data_files.h"
#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/project/edits/layers.h"
#include "core/project/templates.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

LoadedData read(const DataSpec& spec, UnnamedTarget unnamed, const OnProgress& onProgress) {
    LoadedData data{.spec = spec, .stamp = stampOfData(spec)};
    try {
        data.dataset = std::make_shared<Dataset>(loadDataset(spec, onProgress, unnamed));
        data.summary = data.dataset->summary;
    } catch (const std::exception& error) {
        if (const auto* unusable = dynamic_cast<const UnusableData*>(&error))
            data.summary = unusable->summary;
        if (firstError(data.summary.problems) == nullptr) {
            data.summary.problems.push_back({Problem::Severity::Error, error.what()});
        }
    }
    data.isGuessed = unnamed == UnnamedTarget::Likeliest && spec.format().isSpreadsheet &&
                     spec.targets.empty() && !data.summary.targets.empty() && spec.task() != &anomalyTask();
    if (data.isGuessed && data.dataset) data.spec.targets = data.summary.targets;
    if (spec.format().isSpreadsheet && (!data.dataset || !spec.encoding.empty()))
        data.encodings = previewEncodings(spec.path);
    std::ranges::stable_sort(data.summary.problems, {}, &Problem::severity);
    return data;
}

Document::FileTime timeOf(const Path& file) {
    std::error_code ignored;
    return std::filesystem::last_write_time(file, ignored);
}

}  // namespace

bool isSameDesign(const Project& one, const Project& other) {
    const auto isSameBlock = [](const auto& a, const auto& b) {
        return a.first == b.first && a.second.network == b.second.network &&
               a.second.output == b.second.output && a.second.defaults == b.second.defaults;
    };
    return one.network == other.network && one.output == other.output && one.training == other.training &&
           std::ranges::equal(one.blocks, other.blocks, isSameBlock);
}

/// Holds the project that is not in force, and swaps it with the one that is.
class Document::Edit : public QUndoCommand {
public:
    Edit(Document& document, const QString& description, Project other, MergeKey mergeKey)
        : QUndoCommand(description), document_(document), other_(std::move(other)), mergeKey_(mergeKey) {}

    void redo() override { document_.swapProject(other_); }
    void undo() override { redo(); }
    int id() const override { return mergeKey_ == 0 ? -1 : 1; }
    bool mergeWith(const QUndoCommand* next) override {
        if (static_cast<const Edit*>(next)->mergeKey_ != mergeKey_) return false;
        setObsolete(other_ == document_.project_);
        return true;
    }

private:
    Document& document_;
    Project other_;
    MergeKey mergeKey_;
};

Document::Document(QObject* parent) : QObject(parent) {
    connect(&loader_, &Job::progressed, this, &Document::loadProgressed);
}

void Document::close() {
    loader_.cancel();
    history_.clear();
    project_ = {};
    file_.clear();
    data_ = {};
    network_.reset();
    footprint_.reset();
    emit changed();
}

void Document::reset(Project project, Path file, QString name) {
    const Suggests suggests = file.empty() && project.network.empty() ? Suggests::Network : Suggests::Nothing;
    begin(std::move(project), std::move(file), std::move(name), suggests);
}

void Document::resetToEmpty(DataSpec data, QString name) {
    begin({.data = std::move(data)}, {}, std::move(name), Suggests::Training);
}

void Document::restore(Project project, Path file, QString name, FileTime fileTime) {
    begin(std::move(project), std::move(file), std::move(name), Suggests::Nothing);
    fileTime_ = fileTime;
    history_.resetClean();
}

void Document::begin(Project project, Path file, QString name, Suggests suggests) {
    close();
    project_ = std::move(project);
    file_ = std::move(file);
    fileTime_ = timeOf(file_);
    name_ = std::move(name);
    load(
        project_.data,
        [this, suggests] {
            if (suggests != Suggests::Nothing && project_.network.empty()) {
                project_ = fittedToData(project_);
                if (suggests == Suggests::Training) static_cast<Fragment&>(project_) = {};
            }
            findShapes();
            emit opened();
        },
        suggests == Suggests::Network ? UnnamedTarget::Likeliest : UnnamedTarget::Last);
    emit changed();
}

void Document::save(const Path& file) {
    saveProject(project_, file);
    file_ = file;
    fileTime_ = timeOf(file);
    name_ = pathText(file.stem());
    history_.setClean();
    emit changed();
}

bool Document::changedOnDisk() const { return std::filesystem::exists(file_) && timeOf(file_) != fileTime_; }

void Document::edit(const QString& description, const std::function<void(Project&)>& change,
                    MergeKey mergeKey) {
    Project changed = project_;
    change(changed);
    if (changed != project_) history_.push(new Edit(*this, description, std::move(changed), mergeKey));
}

bool Document::dataChangedOnDisk() const {
    // Data that has gone is still whole here.
    return data_.dataset && missingPathOf(data_.spec).empty() && stampOfData(data_.spec) != data_.stamp;
}

void Document::editSamples(const QString& description, const std::function<void(DataSpec&)>& change) {
    edit(description, [&](Project& project) {
        change(project.data);
        if (project.data == project_.data || !data_.summary.pinned) return;
        // The other samples must keep their sides.
        project.data.version = kProjectVersion;
        project.data = withSamplesPinned(project.data, {.pinned = data_.summary.pinned});
    });
}

void Document::editData(const QString& description, DataSpec spec, const std::string& templateName) {
    const auto fromTemplate = [templateName](Project& project, const LoadedData& loaded) {
        if (loaded.dataset)
            applyTemplate(project,
                          {loaded.dataset->binding.schema, loaded.dataset->binding.split.trainingSamples()},
                          templateName);
    };
    editDataAndDesign(description, std::move(spec), templateName.empty() ? Design() : fromTemplate);
}

void Document::editDataAndDesign(const QString& description, DataSpec spec, const Design& design) {
    // Samples are about to come, go or change their labels, and the others must keep their sides.
    if (!spec.pinned && data_.dataset && data_.summary.pinned && spec.path == data_.spec.path &&
        (spec.exclude != data_.spec.exclude || spec.merge != data_.spec.merge || dataChangedOnDisk())) {
        spec.version = kProjectVersion;
        spec = withSamplesPinned(spec, {.pinned = data_.summary.pinned});
    }
    // A project that names no target means its last column, and keeps it.
    const bool mayGuess = (project_.network.empty() && file_.empty()) || !project_.data.targets.empty() ||
                          spec.path != project_.data.path;
    load(
        spec,
        [this, description, design, before = suggested(project_)] {
            edit(description, [&](Project& project) {
                if (data_.dataset &&
                    (data_.spec.pinned || !data_.spec.exclude.empty() || data_.summary.ordered))
                    data_.spec = withSamplesPinned(data_.spec, data_.summary);
                project.data = data_.spec;
                const Project now = suggested(project);
                if (design) {
                    design(project, data_);
                } else if (project.network == before.network && project.network != now.network &&
                           !now.network.empty()) {
                    if (project.training == before.training) project.training = now.training;
                    if (project.data.format().hasRecordings)
                        project.data.augment = data_.spec.augment = now.data.augment;
                    project.blocks.insert(now.blocks.begin(), now.blocks.end());
                    static_cast<Diagram&>(project) = now;
                }
                project = fittedToData(project);
            });
            findShapes();  // Shapes may differ even if the project does not.
        },
        mayGuess ? UnnamedTarget::Likeliest : UnnamedTarget::Last);
}

Project Document::suggested(Project project) const {
    if (!data_.dataset) return {};
    applyTemplate(project, {data_.dataset->binding.schema, data_.dataset->binding.split.trainingSamples()});
    return project;
}

void Document::cancelLoading() {
    loader_.cancel();
    if (data_.spec != project_.data) {
        data_ = {project_.data,
                 nullptr,
                 {.problems = {{Problem::Severity::Error, "Reading the data was cancelled."}}}};
        findShapes();
    }
    emit dataChanged();
}

Project Document::fittedToData(Project project) {
    if (!data_.dataset) return project;
    if (project.network.empty()) project = suggestProject(data_.spec, *data_.dataset);
    const Task& task = data_.dataset->binding.schema.task();
    matchLossesToTask(project, task,
                      network_ && !network_->heads.empty() ? *network_->head().target.task : task);
    data_.spec = project.data;  // A suggestion only spells out what the reading found.
    return project;
}

void Document::load(const DataSpec& spec, std::function<void()> then, UnnamedTarget unnamed) {
    requested_ = spec;
    loader_.start([this, spec, unnamed, then = std::move(then)](const OnProgress& onProgress) {
        return [this, then, data = read(spec, unnamed, onProgress)] {
            hadDataset_ = std::exchange(data_, data).dataset != nullptr;
            then();
            emit dataChanged();
        };
    });
    emit dataChanged();
}

void Document::swapProject(Project& other) {
    std::swap(project_, other);
    const bool otherData = other.data != project_.data;
    const bool loaded = project_.data == data_.spec;
    if (otherData && !loaded)
        load(project_.data, [this] {
            // Pictures that had no labels may now have enough for a network to be suggested.
            if (project_.network.empty() && !project_.data.labels.empty() && !hadDataset_)
                project_ = fittedToData(project_);
            findShapes();
        });
    if (otherData && loaded && isLoading()) {  // An undo has come back to what is already here.
        loader_.cancel();
        emit dataChanged();
    }
    const bool onlyMoved = !otherData && other.network == project_.network &&
                           other.output == project_.output && other.blocks == project_.blocks &&
                           other.training == project_.training;
    if (onlyMoved) {
        emit changed();
    } else {
        findShapes();
    }
}

void Document::findShapes() {
    network_.reset();
    footprint_.reset();
    if (project_.data == data_.spec && data_.dataset)
        findFootprint(
            network_.emplace(lowerNetwork(project_, data_.dataset->binding.schema, Mode::Training)));
    emit changed();
}

void Document::findFootprint(LoweredNetwork& network) {
    if (!hasBudget(project_) || firstError(network.problems) != nullptr) return;
    try {
        std::ranges::copy(
            excessesOf(footprint_.emplace(footprintOf(project_, data_.dataset->binding.schema)), project_),
            std::back_inserter(network.problems));
    } catch (const Error& error) {
        network.report(Problem::Severity::Warning, kNoLayer, error.what());
    }
}

QString Document::obstacle() const {
    if (isLoading()) return tr("The data is still loading.");
    if (network_ && project_.network.empty())
        return tr("The network is empty. Add layers, or start from a template.");
    const Problem* error = firstError(network_ ? network_->problems : data_.summary.problems);
    return error != nullptr ? sentence(text(error->message)) : network_ ? QString() : tr("No data is open.");
}

}  // namespace espalier::ui
