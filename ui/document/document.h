// The open project, its history of edits, its loaded data, and what is known of its network.
#pragma once

#include <QUndoStack>

#include "core/data/dataset.h"
#include "core/data/io/encodings.h"
#include "core/embedded/budget.h"
#include "core/project/network/lowering.h"
#include "core/train/picture_study.h"
#include "ui/common/job.h"

namespace espalier::ui {

/// The outcome of reading one DataSpec.
struct LoadedData {
    DataSpec spec;
    /// Null if the data cannot be used; the summary's problems then say why.
    std::shared_ptr<const Dataset> dataset;
    DataSummary summary;
    /// Of its files, from before they were read.
    uint64_t stamp = 0;
    /// To choose from, if its text is not in UTF-8.
    std::vector<EncodingPreview> encodings;
    /// Its target is a guess.
    bool isGuessed = false;

    std::optional<ProjectPictures> pictures() const { return ProjectPictures::of(dataset, summary); }
    bool hasText() const { return dataset && dataset->binding.schema.hasText(); }
};

/// The same network and training. Places on the canvas do not count.
bool isSameDesign(const Project& one, const Project& other);

class Document : public QObject {
    Q_OBJECT
public:
    using FileTime = std::filesystem::file_time_type;
    /// Edits in a row with the same one, other than 0, undo as one.
    using MergeKey = quint64;

    explicit Document(QObject* parent = nullptr);

    /// `file` is empty for a project that has not been saved. If that has no layers, it gets a suggested
    /// network.
    void reset(Project project, Path file, QString name);
    /// With this data, the training that suits it, and no layers.
    void resetToEmpty(DataSpec data, QString name);
    /// For unsaved edits of a file that had this time. They count as unsaved still.
    void restore(Project project, Path file, QString name, FileTime fileTime);
    void close();
    void save(const Path& file);

    bool isOpen() const { return !project_.data.kind.empty(); }
    const Project& project() const { return project_; }
    const Path& file() const { return file_; }
    const QString& name() const { return name_; }
    /// Whether another program has written the file since it was opened or saved.
    bool changedOnDisk() const;
    FileTime fileTime() const { return fileTime_; }
    QUndoStack& history() { return history_; }

    /// The only way to change the project. An Error from `change` passes through and changes nothing.
    void edit(const QString& description, const std::function<void(Project&)>& change, MergeKey mergeKey = 0);
    /// Reads the data anew, then makes one edit that also fits the network to it: its loss, or all of it if
    /// it is still the one that was suggested, or if a template is named.
    void editData(const QString& description, DataSpec spec, const std::string& templateName = {});
    /// The same, but `design` gives the project its network, for the data as it then is.
    using Design = std::function<void(Project&, const LoadedData&)>;
    void editDataAndDesign(const QString& description, DataSpec spec, const Design& design);
    /// For labels and exclusions, which come in quick succession: the edit is made at once, and the data is
    /// read afterwards.
    void editSamples(const QString& description, const std::function<void(DataSpec&)>& change);
    /// Whether the data's files have been written since they were read.
    bool dataChangedOnDisk() const;

    /// What was loaded before stays in force, if it is still the project's.
    void cancelLoading();
    bool isLoading() const { return loader_.isRunning(); }
    /// The project's, or the one that is being read in order to replace it.
    const DataSpec& wantedData() const { return isLoading() ? requested_ : project_.data; }
    const LoadedData& data() const { return data_; }
    /// Null until the data can be used.
    const LoweredNetwork* network() const { return network_ ? &*network_ : nullptr; }
    /// None unless the project has a budget and a sound network.
    const std::optional<Footprint>& footprint() const { return footprint_; }
    /// Why the data and the network cannot be trained; empty if they can.
    QString obstacle() const;

signals:
    void opened();
    /// The project, or what is known of its network.
    void changed();
    /// Loading has begun or ended.
    void dataChanged();
    void loadProgressed(double share);

private:
    class Edit;

    enum class Suggests { Nothing, Training, Network };

    void begin(Project project, Path file, QString name, Suggests suggests);
    void swapProject(Project& other);
    void findShapes();
    void findFootprint(LoweredNetwork& network);
    void load(const DataSpec& spec, std::function<void()> then, UnnamedTarget unnamed = UnnamedTarget::Last);
    Project fittedToData(Project project);
    Project suggested(Project project) const;

    Project project_;
    Path file_;
    FileTime fileTime_;
    QString name_;
    QUndoStack history_;
    LoadedData data_;
    /// Before the last reading.
    bool hadDataset_ = false;
    DataSpec requested_;
    std::optional<LoweredNetwork> network_;
    std::optional<Footprint> footprint_;
    Job loader_;
};

}  // namespace espalier::ui
