#include "ui/canvas/network_view.h"

#include <QHBoxLayout>
#include <QListWidget>

#include "ui/canvas/canvas.h"
#include "ui/canvas/palette.h"
#include "ui/common/widgets.h"
#include "ui/inspector/inspector.h"

namespace espalier::ui {

NetworkView::NetworkView(Document& document) {
    auto* types = new Palette;
    auto* canvas = new Canvas(document);
    auto* inspector = new Inspector(document);
    auto* problems = new QListWidget;
    problems->setObjectName("problems");
    problems->setAccessibleName(tr("Problems in the network"));
    problems->hide();
    setFocusProxy(canvas);

    auto* middle = new QVBoxLayout;
    middle->addWidget(canvas);
    middle->addWidget(problems);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(0);
    layout->addWidget(types);
    layout->addLayout(middle, 1);
    layout->addWidget(inspector);

    const auto listProblems = [&document, problems](const QString& refusal) {
        std::vector<Problem> all =
            document.network() != nullptr ? document.network()->problems : std::vector<Problem>();
        if (!refusal.isEmpty()) all.insert(all.begin(), {Problem::Severity::Warning, refusal.toStdString()});
        showProblems(*problems, all);
    };
    connect(&document, &Document::changed, this, [listProblems] { listProblems({}); });
    connect(canvas, &Canvas::refused, this, listProblems);
    connect(problems, &QListWidget::currentItemChanged, this,
            [&document, canvas](const QListWidgetItem* item) {
                const int place = item != nullptr ? item->data(Qt::UserRole).toInt() : kNoLayer;
                if (place >= 0 && place < std::ssize(document.project().network))
                    canvas->selectLayer(document.project().network[place].name);
            });
    connect(types, &Palette::chosen, this,
            [canvas](const QString& type) { canvas->addLayer(type.toStdString()); });
    connect(canvas, &Canvas::selectionChanged, this, [=] { inspector->inspect(canvas->selectedLayer()); });
    connect(inspector, &Inspector::renamed, this,
            [canvas](const QString& name) { canvas->selectLayer(name.toStdString()); });
}

}  // namespace espalier::ui
