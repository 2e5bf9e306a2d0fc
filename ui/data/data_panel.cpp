#include "ui/data/data_panel.h"

#include <QAbstractItemView>
#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

#include "core/base/text.h"
#include "core/data/scenes/scene_files.h"
#include "core/data/scenes/scenes.h"
#include "ui/common/widgets.h"
#include "ui/data/target_edits.h"
#include "ui/document/dialogs.h"

namespace espalier::ui {
namespace {

QWidget* addRow(QWidget& section, const QString& caption, QWidget* editor) {
    auto* row = new QWidget;
    QFormLayout* form = formLayout();
    addFormRow(*form, caption, editor);
    row->setLayout(form);
    section.layout()->addWidget(row);
    return row;
}

/// With nothing to choose from, its row hides.
void offer(QComboBox& box, const Names& names, const std::string& current) {
    box.clear();
    for (const std::string& name : names) box.addItem(text(name));
    if (box.findText(text(current)) < 0 && !current.empty()) box.addItem(text(current));
    box.setCurrentIndex(box.findText(text(current)));
    box.parentWidget()->setVisible(names.size() > 1);
}

void showCells(QLineEdit& field, const std::optional<Names>& cells) {
    QStringList words;
    for (const std::string& cell : cells.value_or(Names()))
        words << (cell.empty() ? QObject::tr("empty") : text(cell));
    field.setText(words.join("; "));
}

/// For the settings that are left to be worked out. Those that play no part in this data have none.
SettingValues valuesInForce(const LoadedData& loaded) {
    SettingValues values = loaded.summary.found;
    if (!loaded.dataset) return values;
    const InputSchema& input = loaded.dataset->binding.schema.inputs.front();
    values.insert(
        {{"target_scale", "linear"}, {"window", input.traits().window}, {"bins", input.traits().bins}});
    if (const std::span texts = textsOf(input); !texts.empty())
        values["words"] = texts.front().text->mostWords;
    return values;
}

/// What was known of one table does not hold for another.
void forgetColumns(DataSpec& spec) {
    spec.columns.clear();
    spec.merge.clear();
    spec.missingIn.clear();
    spec.group.clear();
    forgetTask(spec);
    if (spec.format().isSpreadsheet) spec.targets.clear();
}

}  // namespace

DataPanel::DataPanel(Document& document) : document_(document), content_(new QVBoxLayout) {
    addColumnSection();
    addReadingSection();
    addLabelSection();

    QWidget* heldOut = addSection(tr("Held out"));
    split_ = addSettings(*heldOut, [](DataSpec& spec, const std::string& name, const Value& value) {
        spec.split[name] = value;
    });
    group_ = addChoice(*heldOut, tr("Group"), [](DataSpec& spec, const std::string& name) {
        spec.group = name == "auto" ? "" : name;
    });
    group_->setEditable(true);
    group_->setToolTip(ui::toolTip(tr("A column, or a pattern for part of a file's name. Samples that share "
                                      "its value stay on one side of the split.")));

    addTestFile(*heldOut);
    augmentSection_ = addSection(tr("Augmentation"));
    augment_ = addSettings(*augmentSection_, [](DataSpec& spec, const std::string& name, const Value& value) {
        spec.augment[name] = value;
    });
    content_->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(sidePanel(content_));
}

QWidget* DataPanel::addSection(const QString& heading) {
    auto* section = new QWidget;
    auto* layout = new QVBoxLayout(section);
    layout->setContentsMargins(0, 0, 0, 8);
    layout->setSpacing(6);
    layout->addWidget(paragraph(heading, "heading"));
    content_->addWidget(section);
    return section;
}

QComboBox* DataPanel::addChoice(QWidget& section, const QString& caption, const Change& changeSpec) {
    auto* box = new QComboBox;
    addRow(section, caption, box);
    if (!changeSpec) return box;
    connect(box, &QComboBox::textActivated, this, [this, caption, changeSpec](const QString& chosen) {
        change(caption.toLower(), [&](DataSpec& spec) { changeSpec(spec, chosen.toStdString()); });
    });
    return box;
}

SettingsForm* DataPanel::addSettings(
    QWidget& section, const std::function<void(DataSpec&, const std::string&, const Value&)>& changeSpec) {
    auto* form = new SettingsForm([this, changeSpec](const std::string& name, const Value& value) {
        change(caption(name).toLower(), [&](DataSpec& spec) { changeSpec(spec, name, value); });
    });
    section.layout()->addWidget(form);
    return form;
}

QLineEdit* DataPanel::addMissingCells(
    QWidget& section, const std::function<void(DataSpec&, const std::optional<Names>&)>& changeSpec) {
    auto* field = new QLineEdit;
    field->setPlaceholderText(tr("auto"));
    field->setToolTip(
        ui::toolTip(tr("The cells that hold no value, with semicolons between them, as in: NA; -200. "
                       "Type \"empty\" if only empty cells do.")));
    addRow(section, tr("Missing cells"), field);
    connect(field, &QLineEdit::editingFinished, this, [this, field, changeSpec] {
        if (!field->isModified()) return;
        field->setModified(false);
        Names cells;
        for (const QString& word : field->text().trimmed().split(';', Qt::SkipEmptyParts))
            cells.push_back(word.trimmed() == tr("empty") ? "" : word.trimmed().toStdString());
        change(tr("missing cells"), [&](DataSpec& spec) {
            changeSpec(spec, cells.empty() ? std::nullopt : std::optional(cells));
        });
    });
    return field;
}

void DataPanel::addTestFile(QWidget& section) {
    testFile_ = button(QString());
    addRow(section, tr("Test data"), testFile_);
    connect(testFile_, &QPushButton::clicked, this, [this] {
        const DataSpec& now = document_.wantedData();
        const bool removes = !now.testPath.empty();
        const Path path =
            removes ? Path()
                    : askForExisting(*window(), tr("Choose the Test Data"),
                                     std::filesystem::is_directory(now.path) ? QFileDialog::Directory
                                                                             : QFileDialog::ExistingFile);
        if (!removes && path.empty()) return;
        change(tr("test data"), [&](DataSpec& spec) {
            spec.testPath = path;
            spec.split.erase("test");
            if (!removes) spec.split["test"] = 0.0;
        });
    });
}

void DataPanel::addColumnSection() {
    columnSection_ = addSection({});
    columnTitle_ = columnSection_->findChild<QLabel*>();
    column_ =
        addSettings(*columnSection_, [this](DataSpec& spec, const std::string& name, const Value& value) {
            spec.columns[columnName_][name] = value;
            if (std::ranges::count(spec.targets, columnName_) > 0) forgetTask(spec);
        });
    missingInColumn_ =
        addMissingCells(*columnSection_, [this](DataSpec& spec, const std::optional<Names>& cells) {
            spec.missingIn.erase(columnName_);
            if (cells) spec.missingIn[columnName_] = *cells;
            spec.columns.try_emplace(columnName_);
        });
    isTarget_ = new QCheckBox;
    addRow(*columnSection_, tr("Is a target"), isTarget_);
    connect(isTarget_, &QCheckBox::clicked, this, [this](bool on) {
        Names targets = document_.data().summary.targets;
        std::erase(targets, columnName_);
        if (on) targets.push_back(columnName_);
        change(tr("targets"), [&](DataSpec& spec) { setTargets(spec, targets); });
    });
}

void DataPanel::addReadingSection() {
    QWidget* section = addSection(tr("Reading"));
    encoding_ = addChoice(*section, tr("Encoding"), {});
    encoding_->setPlaceholderText(tr("Choose..."));
    encoding_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    connect(encoding_, &QComboBox::activated, this, [this] {
        change(tr("encoding"), [&](DataSpec& spec) {
            if (!spec.encoding.empty()) forgetColumns(spec);
            spec.encoding = encoding_->currentData().toString().toStdString();
        });
    });
    sheet_ = addChoice(*section, tr("Sheet"), [](DataSpec& spec, const std::string& name) {
        forgetColumns(spec);
        spec.sheet = name;
        spec.exclude.clear();
        spec.settings.erase("header");
    });
    input_ = addChoice(*section, tr("Input"), [](DataSpec& spec, const std::string& name) {
        spec.input = name;
        spec.settings.erase("channels");
    });
    target_ = addChoice(*section, tr("Target"),
                        [](DataSpec& spec, const std::string& name) { setTargets(spec, {name}); });
    addRecordingChoice(*section);
    reading_ = addSettings(*section, [](DataSpec& spec, const std::string& name, const Value& value) {
        if (name == "separator" || name == "header" || name == "set") forgetColumns(spec);

        // The size that suits classes is far too small for masks and boxes, and the other way round.
        if (name == "task" && spec.offers("scale") &&
            holdsScenes(spec) !=
                holdsScenes({.kind = spec.kind, .path = spec.path, .settings = {{name, value}}})) {
            spec.settings.erase("size");
            spec.settings.erase("scale");
        }
        if (name == "window" && spec.options().word("target_scale") == "log")
            spec.settings["target_scale"] = "auto";
        if (name == "task") chooseTask(spec, std::get<std::string>(value));
        spec.settings[name] = value;
    });
    missing_ = addMissingCells(
        *section, [](DataSpec& spec, const std::optional<Names>& cells) { spec.missing = cells; });
}

void DataPanel::addRecordingChoice(QWidget& section) {
    recording_ = addChoice(section, tr("A sample is"), {});
    recording_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    connect(recording_, &QComboBox::activated, this, [this](int index) {
        change(tr("samples"), [&](DataSpec& spec) {
            constexpr int64_t kUsualCut = 64;
            if (index == 0 && spec.format().hasRecordings) spec = asRows(spec);
            if (index == 0) return;
            spec = asRecordings(spec);
            spec.pinned.reset();
            spec.settings.erase("length");
            spec.settings["cut"] = index == 1 ? kUsualCut : 0;
            spec.settings["recording"] = recording_->currentData().toString().toStdString();
        });
    });
}

void DataPanel::showRecordingChoice() {
    const DataSpec& spec = document_.wantedData();
    const DataSummary& summary = document_.data().summary;
    const bool isLong = spec.format().hasRecordings && !spec.format().hasSounds && hasNamedColumns(spec);
    const std::string chosen(isLong ? spec.options().word("recording") : "");
    recording_->clear();
    recording_->addItems({tr("One row"), tr("A stretch of rows")});

    for (const ColumnSummary& column : summary.columns)
        recording_->addItem(tr("The rows of one %1").arg(text(column.name)), text(column.name));
    if (!chosen.empty() && recording_->findData(text(chosen)) < 0)
        recording_->addItem(tr("The rows of one %1").arg(text(chosen)), text(chosen));
    recording_->setCurrentIndex(!isLong ? 0 : chosen.empty() ? 1 : recording_->findData(text(chosen)));
    recording_->view()->setMinimumWidth(recording_->view()->sizeHintForColumn(0) + 24);
    recording_->parentWidget()->setVisible(isLong || spec.format().isSpreadsheet);
}

void DataPanel::addLabelSection() {
    labelSection_ = addSection(tr("Merge labels"));
    label_ = addChoice(*labelSection_, tr("Label"), {});
    connect(label_, &QComboBox::activated, this, &DataPanel::showMerge);
    mergedInto_ = addChoice(*labelSection_, tr("Counts as"), [this](DataSpec& spec, const std::string& name) {
        const std::string label = label_->currentText().toStdString();
        spec.merge[label] = name;
        if (name == label) spec.merge.erase(label);
    });
}

void DataPanel::change(const QString& what, const std::function<void(DataSpec&)>& changeSpec) {
    DataSpec spec = document_.wantedData();
    changeSpec(spec);
    document_.editData(tr("set the data's %1").arg(what), spec);
}

void DataPanel::refresh() {
    const DataSpec& spec = document_.wantedData();
    const LoadedData& loaded = document_.data();
    const DataSummary& summary = loaded.summary;
    std::vector<Setting> settings = dataSettings(spec.kind);
    const std::optional<ProjectPictures> pictures = loaded.pictures();
    const Scenes* scenes = pictures ? pictures->samples->scenes.get() : nullptr;
    const bool hasText = loaded.hasText();
    std::erase_if(settings, [&](const Setting& setting) {
        return setting.name == "recording" || setting.name == "free_text" || setting.name == "subtotals" ||
               setting.name == "tokeniser" ||
               (setting.name == "words" && !hasText && !spec.settings.contains("words")) ||
               ((setting.name == "window" || setting.name == "horizon") && hasText) ||
               ((setting.name == "bins" || setting.name == "scaling") && hasText &&
                loaded.dataset->binding.schema.inputs.front().traits().isAllText) ||
               (setting.name == "cut" && !hasNamedColumns(spec)) ||
               (setting.name == "horizon" && spec.task() == &anomalyTask()) ||
               (setting.name == "scale" && scenes == nullptr) ||
               (setting.name == "ignore" && (scenes == nullptr || scenes->task != &segmentationTask()));
    });
    reading_->display(settings, spec.settings,
                      {.found = document_.isLoading() ? SettingValues() : valuesInForce(loaded)});
    SettingValues split = spec.split;
    if (summary.ordered && !document_.isLoading()) split["ordered"] = true;  // As every forecast is.
    split_->display(splitSettings(), split);
    std::vector<Setting> changes = augmentSettings();
    std::erase_if(changes, [&](const Setting& setting) { return !canAugment(spec, setting.name); });
    augment_->display(changes, spec.augment);
    testFile_->setText(spec.testPath.empty()
                           ? tr("Choose...")
                           : "✕  " + fontMetrics()
                                         .elidedText(pathText(spec.testPath.filename()), Qt::ElideMiddle, 116)
                                         .replace('&', "&&"));
    testFile_->setToolTip(ui::toolTip(
        spec.testPath.empty() ? tr("A file or folder of its own, to be the test set")
                              : tr("Stop using %1 as the test set").arg(shortPath(spec.testPath))));
    testFile_->parentWidget()->setVisible(!spec.path.empty());
    if (document_.isLoading() && loaded.spec.path == spec.path && summary.samples > 0) return;

    showEncodings();
    showCells(*missing_, spec.missing);
    showRecordingChoice();
    missing_->parentWidget()->setVisible(spec.format().isSpreadsheet);

    Names columns;
    if (summary.table && summary.table->naming != Table::Naming::File && !spec.format().isGenerated &&
        (!spec.format().hasRecordings || spec.format().hasSounds)) {
        for (const Column& column : summary.table->columns) columns.push_back(column.name);
    }
    offer(*sheet_, summary.sheets, summary.sheet);
    offer(*input_, summary.arrays, summary.input);
    const std::string target =
        summary.targets.size() == 1 ? summary.targets.front() : listed(summary.targets);
    offer(*target_, summary.targetArray.empty() ? columns : summary.arrays,
          summary.targetArray.empty() ? target : summary.targetArray);
    columns.insert(columns.begin(), "auto");
    offer(*group_, columns, spec.group.empty() ? "auto" : spec.group);
    group_->parentWidget()->setVisible(!summary.columns.empty() ||
                                       (loaded.dataset && !loaded.dataset->samples.ids.empty()));

    Names labels =
        loaded.dataset && spec.hasTable() ? loaded.dataset->binding.schema.target.classes : Names();
    for (const auto& [from, into] : spec.merge) labels.push_back(from);
    const std::string shown = label_->currentText().toStdString();
    offer(*label_, labels, std::ranges::count(labels, shown) > 0 || labels.empty() ? shown : labels.front());
    offer(*mergedInto_, labels, {});
    labelSection_->setVisible(labels.size() > 2 || !spec.merge.empty());
    showMerge();
    augmentSection_->setVisible(
        spec.format().hasRecordings ||
        (spec.format().hasPictures && loaded.dataset && loaded.dataset->binding.schema.hasPictures()));
    showColumn(columnName_);
}

void DataPanel::showEncodings() {
    const QString chosen = text(document_.wantedData().encoding);
    encoding_->clear();
    for (const auto& [name, words] : document_.data().encodings)
        encoding_->addItem(text(fmt::format("{}:  {}", name, words)), text(name));
    if (!chosen.isEmpty() && encoding_->findData(chosen) < 0) encoding_->addItem(chosen, chosen);
    if (!chosen.isEmpty()) encoding_->addItem("UTF-8", QString());
    encoding_->setCurrentIndex(chosen.isEmpty() ? -1 : encoding_->findData(chosen));
    encoding_->view()->setMinimumWidth(encoding_->view()->sizeHintForColumn(0) + 24);
    encoding_->parentWidget()->setVisible(encoding_->count() > 0);
}

void DataPanel::showMerge() {
    const auto& merges = document_.wantedData().merge;
    const auto merged = merges.find(label_->currentText().toStdString());
    mergedInto_->setCurrentText(merged == merges.end() ? label_->currentText() : text(merged->second));
}

void DataPanel::showColumn(const std::string& name) {
    columnName_ = name;
    const auto& chosen = document_.wantedData().columns;
    const DataSummary& summary = document_.data().summary;
    columnSection_->setVisible(!name.empty());
    columnTitle_->setText(tr("Column %1").arg(text(inQuotes(name))));
    column_->display(columnSettings(), chosen.contains(name) ? chosen.at(name) : SettingValues());
    const auto& missing = document_.wantedData().missingIn;
    showCells(*missingInColumn_, missing.contains(name) ? std::optional(missing.at(name)) : std::nullopt);
    isTarget_->setChecked(std::ranges::count(summary.targets, name) > 0);
    isTarget_->setEnabled(summary.targetArray.empty() && summary.targets != Names{name});
}

}  // namespace espalier::ui
