#include "ui/inspector/training_panel.h"

#include <QPushButton>
#include <QVBoxLayout>

#include "core/base/text.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

QString overridesText(const Project& project) {
    constexpr int kMostListed = 8;
    QStringList lines;
    const auto describe = [&](const Diagram& diagram, const QString& index) {
        for (const Layer& layer : diagram.network) {
            const auto differs = [&](const char* name, const Value& usual) {
                return layer.settings.contains(name) && layer.settings.at(name) != usual;
            };
            QStringList ways;
            if (differs("frozen", false)) ways << QObject::tr("frozen");
            if (differs("rate_factor", 1.0))
                ways << QObject::tr("rate × %1").arg(text(toText(layer.settings.at("rate_factor"))));
            if (layer.optimizer) ways << text(layer.optimizer->type);
            if (!ways.empty()) lines << index + text(layer.name) + ": " + ways.join(", ");
        }
    };
    describe(project, {});
    for (const auto& [name, block] : project.blocks) describe(block, text(name) + " ▸ ");
    if (lines.size() > kMostListed)
        lines = lines.first(kMostListed) << QObject::tr("and %1 more").arg(lines.size() - kMostListed);
    lines << QObject::tr(
        "Select layers under Network to freeze them, or to give them their own rate or optimiser.");
    return lines.join('\n');
}

}  // namespace

TrainingPanel::TrainingPanel(Document& document)
    : document_(document),
      main_(makeForm()),
      rest_(makeForm()),
      schedule_(makeChoice(tr("Schedule"), ChoiceForm::Of::Schedule, {},
                           [](Training& training, const auto& choice) { training.schedule = *choice; })),
      optimizer_(makeChoice(tr("Optimiser"), ChoiceForm::Of::Optimizer, {},
                            [](Training& training, const auto& choice) { training.optimizer = *choice; })),
      biasOptimizer_(
          makeChoice(tr("For biases"), ChoiceForm::Of::Optimizer, tr("the same"),
                     [](Training& training, const auto& choice) { training.biasOptimizer = choice; })),
      plot_(new SchedulePlot),
      overrides_(paragraph()),
      folded_(paragraph()),
      start_(paragraph()),
      startAfresh_(button(tr("Start from random weights"))),
      changes_(paragraph({}, "warning")),
      forgetChanges_(button(tr("Forget those changes"))) {
    auto* content = new QVBoxLayout;
    QVBoxLayout* section = content;
    const auto addSection = [&section](const QString& title, std::initializer_list<QWidget*> parts) {
        if (section->count() > 0) section->addSpacing(4);
        section->addWidget(label(title, "heading"));
        for (QWidget* part : parts) section->addWidget(part);
    };
    addSection(tr("Settings for the next run"),
               {start_, startAfresh_, changes_, forgetChanges_, main_, schedule_, plot_});
    QPushButton* fold = button(tr("More settings"));
    fold->setCheckable(true);
    content->addWidget(fold);
    content->addWidget(folded_);
    auto* more = new QWidget;
    content->addWidget(more);
    section = new QVBoxLayout(more);
    section->setContentsMargins(0, 0, 0, 0);
    addSection(tr("Updates"), {optimizer_, biasOptimizer_});
    addSection(tr("Limits and penalties"), {rest_});
    addSection(tr("Single layers"), {overrides_});
    more->hide();
    connect(fold, &QPushButton::toggled, this, [=, this](bool isOpen) {
        fold->setText(isOpen ? tr("Fewer settings") : tr("More settings"));
        more->setVisible(isOpen);
        folded_->setVisible(!isOpen);
    });
    content->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->addWidget(sidePanel(content));
    connect(&document, &Document::changed, this, &TrainingPanel::refresh);
    connect(startAfresh_, &QPushButton::clicked, this, [this] {
        document_.edit(tr("start from random weights"), [](Project& project) {
            project.training.startFrom.clear();
            project.training.pretrained.clear();
        });
    });
    connect(forgetChanges_, &QPushButton::clicked, this, [this] {
        document_.edit(tr("forget the changes made mid-run"),
                       [](Project& project) { project.training.changes.clear(); });
    });
}

SettingsForm* TrainingPanel::makeForm() {
    return new SettingsForm([this](const std::string& name, const Value& value) {
        document_.edit(
            tr("set %1").arg(caption(name).toLower()),
            [&](Project& project) { project.training.settings[name] = value; }, main_->mergeKey());
    });
}

ChoiceForm* TrainingPanel::makeChoice(
    const QString& caption, ChoiceForm::Of catalogue, const QString& none,
    const std::function<void(Training&, const std::optional<Choice>&)>& set) {
    return new ChoiceForm(
        caption, catalogue, none,
        [this, catalogue, set](const std::optional<Choice>& choice, quint64 mergeKey) {
            document_.edit(
                catalogue == ChoiceForm::Of::Schedule ? tr("set the schedule") : tr("set the optimiser"),
                [&](Project& project) { set(project.training, choice); }, mergeKey);
        });
}

void TrainingPanel::showEvent(QShowEvent* /*event*/) { refresh(); }

void TrainingPanel::refresh() {
    if (!isVisible()) return;
    const Training& training = document_.project().training;
    std::vector<Setting> everyday, expert;
    QStringList inForce{tr("Optimiser %1").arg(text(training.optimizer.type))};
    for (const Setting& setting : trainingSettings()) {
        if (setting.name == "false_alarms" &&
            (document_.project().data.kind.empty() || document_.project().data.task() != &anomalyTask()))
            continue;
        const bool isEveryday = setting.name == "patience" || !setting.stops.empty();
        (isEveryday ? everyday : expert).push_back(setting);
        if (const Value value = training.options()[setting.name];
            !isEveryday && value != setting.defaultValue)
            inForce << caption(setting.name) + ' ' + text(toText(value));
    }
    main_->display(everyday, training.settings);
    rest_->display(expert, training.settings);
    folded_->setText(inForce.join(" · "));
    schedule_->display(training.schedule);
    optimizer_->display(training.optimizer);
    biasOptimizer_->display(training.biasOptimizer);
    const Dataset* dataset = document_.data().dataset.get();
    plot_->setVisible(dataset != nullptr);
    if (dataset != nullptr) plot_->display(training, dataset->binding.split.trainingSamples());
    start_->setText(training.startFrom.empty()
                        ? tr("It starts from the pretrained weights of %1.").arg(text(training.pretrained))
                        : tr("It starts from the weights in %1.").arg(shortPath(training.startFrom)));
    start_->setVisible(!training.startsAfresh());
    startAfresh_->setVisible(!training.startsAfresh());
    changes_->setText(
        tr("It repeats %1 made mid-run.").arg(text(counted(std::ssize(training.changes), "change"))));
    for (QWidget* part : std::array<QWidget*, 2>{changes_, forgetChanges_})
        part->setVisible(!training.changes.empty());
    overrides_->setText(overridesText(document_.project()));
}

}  // namespace espalier::ui
