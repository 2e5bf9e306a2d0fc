#include "ui/builder/problem_list.h"

#include <QHBoxLayout>
#include <QPushButton>
#include <QResizeEvent>
#include <QToolButton>

#include "core/project/network/expansion.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

constexpr size_t kMostShown = 20;

class Row : public QFrame {
public:
    explicit Row(std::function<void()> onClick) : onClick_(std::move(onClick)) { setObjectName("problem"); }

protected:
    void mousePressEvent(QMouseEvent* /*event*/) override { onClick_(); }

private:
    std::function<void()> onClick_;
};

}  // namespace

ProblemList::ProblemList(Editor& editor) : editor_(editor) {
    setObjectName("problems");
    setAccessibleName(tr("Problems in the network"));
    setWidgetResizable(true);
    setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFocusPolicy(Qt::NoFocus);
    hide();
    connect(&editor.document(), &Document::changed, this, &ProblemList::refresh);
}

void ProblemList::refresh() {
    const LoweredNetwork* network = editor_.document().network();
    std::vector<Entry> entries;
    const size_t count = network != nullptr && !network->expanded.empty() ? network->problems.size() : 0;
    for (size_t index = 0; index < count && entries.size() < kMostShown; ++index) {
        const Problem& problem = network->problems[index];
        const Names path =
            problem.layer == kNoLayer ? Names() : pathOf(network->expanded[problem.layer].name);
        // The repeats of a block have the same problem.
        if (!path.empty() && std::ranges::count(entries, path, &Entry::path) > 0) continue;
        entries.push_back(
            {problem, path,
             fixesFor(problem, *network, editor_.document().data().dataset->binding.schema.target)});
    }
    const auto looksSame = [](const Entry& one, const Entry& other) {
        return one.problem.message == other.problem.message &&
               std::ranges::equal(one.fixes, other.fixes, {}, &Fix::title, &Fix::title);
    };
    const bool same =
        std::exchange(count_, count) == count && std::ranges::equal(entries, entries_, looksSame);
    entries_ = std::move(entries);
    if (same) return;
    next_ = 0;
    QFrame* rows = frame("scrolled");
    auto* layout = new QVBoxLayout(rows);
    layout->setContentsMargins(6, 4, 6, 4);
    layout->setSpacing(0);
    for (size_t index = 0; index < entries_.size(); ++index) layout->addWidget(makeRow(index));
    if (entries_.size() == kMostShown && count > kMostShown)
        layout->addWidget(label(tr("These are the first of %1.").arg(count), "muted"));
    if (QWidget* old = takeWidget()) discard(old);
    setWidget(rows);
    fitHeight();
    setVisible(!entries_.empty());
}

QWidget* ProblemList::makeRow(size_t index) {
    const Entry& entry = entries_[index];
    auto* row = new Row([this, index] { goTo(index); });
    auto* mark = new QToolButton;
    mark->setIcon(iconOf(entry.problem.severity));
    mark->setProperty("quiet", true);
    mark->setAccessibleName(tr("Go to the %1").arg(entry.problem.severityName()));
    connect(mark, &QToolButton::clicked, this, [this, index] { goTo(index); });
    QLabel* message = paragraph(sentence(text(entry.problem.message)), "body");
    message->setAccessibleName(tr("Problem"));
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins(0, 3, 6, 3);
    layout->addWidget(mark);
    layout->addWidget(message, 1);
    for (size_t number = 0; number < entry.fixes.size(); ++number) {
        QPushButton* fix = button(text(entry.fixes[number].title));
        fix->setProperty("fix", true);
        connect(fix, &QPushButton::clicked, this,
                [this, index, number] { apply(Fix(entries_[index].fixes[number])); });
        layout->addWidget(fix);
    }
    return row;
}

void ProblemList::fitHeight() {
    constexpr int kTallest = 132;
    if (widget() != nullptr)
        setFixedHeight(std::min(widget()->heightForWidth(parentWidget()->width()) + 2, kTallest));
}

void ProblemList::resizeEvent(QResizeEvent* event) {
    QScrollArea::resizeEvent(event);
    if (event->oldSize().width() != event->size().width()) fitHeight();
}

void ProblemList::goTo(size_t index) {
    next_ = index + 1;
    if (!entries_[index].path.empty()) editor_.reveal(entries_[index].path);
}

void ProblemList::goToNext() {
    if (!entries_.empty()) goTo(next_ % entries_.size());
}

void ProblemList::apply(const Fix& fix) {
    parentWidget()->setFocus();  // The button is about to go.
    editor_.edit(text(fix.title).toLower(),
                 [&](const Scope& shown) { fix.apply(Scope(shown.project, fix.path)); });
}

void ProblemList::fixFirst() {
    const Names selected = editor_.pathTo(editor_.cursor());
    auto entry = std::ranges::find_if(
        entries_, [&](const Entry& one) { return one.path == selected && !one.fixes.empty(); });
    if (entry == entries_.end())
        entry = std::ranges::find_if(entries_, [](const Entry& one) { return !one.fixes.empty(); });
    if (entry != entries_.end()) apply(Fix(entry->fixes.front()));
}

}  // namespace espalier::ui
