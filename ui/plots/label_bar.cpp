#include "ui/plots/label_bar.h"

#include <QHBoxLayout>
#include <QInputDialog>
#include <QPushButton>
#include <QShortcut>

#include "core/data/table/values/cells.h"
#include "ui/common/widgets.h"
#include "ui/common/wording.h"
#include "ui/document/dialogs.h"
#include "ui/document/sample_edits.h"

namespace espalier::ui {

LabelBar::LabelBar(Document& document, QWidget& host, Subject subject, Form form)
    : document_(document),
      subject_(std::move(subject)),
      form_(form),
      other_(button(tr("Label..."))),
      accept_(button(tr("Accept"))),
      exclude_(button(tr("Exclude"))) {
    constexpr int kKeyedClasses = 9;
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(0, 0, 0, 0);
    const auto add = [&](QPushButton* push, const QKeySequence& key, const std::function<void()>& work) {
        push->setFocusPolicy(Qt::NoFocus);  // The keys belong to the pictures.
        connect(push, &QPushButton::clicked, this, work);
        new QShortcut(key, &host, this, work, Qt::WidgetWithChildrenShortcut);
        row->addWidget(push);
    };
    for (int index = 0; index < kKeyedClasses; ++index) {
        classButtons_ << button(QString());
        classButtons_.back()->setMinimumWidth(40);
        add(classButtons_.back(), Qt::Key_1 + index, [this, index] {
            if (index < std::ssize(classes_)) give(classes_[index], subject_.chosen());
        });
    }
    add(other_, Qt::Key_L, [this] { askForClass(); });
    row->addStretch();
    add(accept_, Qt::Key_A, [this] { acceptSuggestions(); });
    add(exclude_, QKeySequence::Delete, [this] { toggleExclusion(document_, subject_.chosen()); });
    other_->setToolTip(ui::toolTip(tr("Gives the chosen pictures any class, or names a new one (L). The keys "
                                      "1 to 9 give the first nine classes.")));
    accept_->setToolTip(ui::toolTip(tr("Gives each chosen picture the class that is suggested for it (A).")));
    exclude_->setToolTip(ui::toolTip(tr("Leaves the chosen pictures out, or takes them back in (Delete).")));
    connect(&document, &Document::changed, this, &LabelBar::refresh);
    connect(&document, &Document::dataChanged, this, &LabelBar::refresh);
    refresh();
}

void LabelBar::refresh() {
    const std::optional<ProjectPictures> pictures = document_.data().pictures();
    const bool takesClasses = pictures && pictures->takesClasses();
    const Rows chosen = pictures ? subject_.chosen() : Rows();
    classes_ = takesClasses ? pictures->classesUnder(document_.project().data) : Names();
    for (int index = 0; index < classButtons_.size(); ++index) {
        QPushButton& push = *classButtons_[index];
        push.setVisible(index < std::ssize(classes_) && form_ == Form::WithClasses);
        if (index >= std::ssize(classes_)) continue;
        const QString name = text(classes_[index]);
        push.setText(QString("%1  %2").arg(index + 1).arg(
            fontMetrics()
                .elidedText(name, Qt::ElideRight, classes_.size() > 6 ? 44 : 90)
                .replace('&', "&&")));
        push.setAccessibleName(tr("Label as %1").arg(name));
        push.setToolTip(ui::toolTip(push.accessibleName()));
        push.setEnabled(!chosen.empty());
    }
    other_->setVisible(takesClasses);
    other_->setText(classes_.size() < 2     ? tr("Name a class...")
                    : form_ == Form::Narrow ? tr("Relabel...")
                                            : tr("Other..."));
    other_->setEnabled(!chosen.empty() || form_ == Form::WithClasses);
    accept_->setVisible(
        takesClasses && subject_.suggestionFor &&
        std::ranges::any_of(chosen, [&](int32_t row) { return !subject_.suggestionFor(row).empty(); }));
    exclude_->setEnabled(!chosen.empty());
    const bool areExcluded = !chosen.empty() && std::ranges::includes(excludedSamples(document_),
                                                                      std::set(chosen.begin(), chosen.end()));
    exclude_->setText(areExcluded ? tr("Include") : tr("Exclude"));
}

void LabelBar::give(const std::string& label, const Rows& rows) {
    std::map<int32_t, std::string> labels;
    for (const int32_t row : rows) labels[row] = label;
    if (labels.empty()) return;
    relabel(document_, labels);
    emit labelled();
}

void LabelBar::askForClass() {
    if (other_->isHidden()) return;
    // New suggestions may reorder the pictures while the user types.
    const Rows chosen = subject_.chosen();
    QStringList known{QString()};
    for (const std::string& name : classes_) known << text(name);
    const std::string typed =
        QInputDialog::getItem(window(), tr("Class"), tr("Choose a class, or type a new one:"), known)
            .trimmed()
            .toStdString();
    try {
        if (!typed.empty() && document_.data().pictures()) give(addClass(document_, typed), chosen);
    } catch (const Error& error) {
        tell(*window(), sentence(text(error.what())));
    }
}

void LabelBar::acceptSuggestions() {
    std::map<int32_t, std::string> labels;
    for (const int32_t row : subject_.suggestionFor ? subject_.chosen() : Rows()) {
        if (std::string suggestion = subject_.suggestionFor(row); !suggestion.empty())
            labels[row] = std::move(suggestion);
    }
    if (labels.empty()) return;
    relabel(document_, labels);
    emit labelled();
}

}  // namespace espalier::ui
