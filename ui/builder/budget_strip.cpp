#include "ui/builder/budget_strip.h"

#include <QtWidgets>

#include "ui/common/setting_field.h"
#include "ui/common/widgets.h"

namespace espalier::ui {

BudgetStrip::BudgetStrip(Document& document, QAction& toggle)
    : document_(document),
      toggle_(toggle),
      board_(steadyComboBox()),
      flash_(new QSpinBox),
      ram_(new QSpinBox),
      flashUsed_(label()),
      ramUsed_(label()) {
    setObjectName("toolBar");
    board_->setAccessibleName(tr("Board"));
    board_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    board_->setFixedWidth(200);
    board_->setPlaceholderText(tr("Another board"));
    for (const Board& board : boards()) board_->addItem(board.name);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins(12, 4, 8, 4);
    layout->setVerticalSpacing(2);
    layout->addWidget(board_, 0, 0, 2, 1);
    layout->setColumnStretch(3, 1);
    for (int row = 0; const auto& [name, box, used] :
                      {std::tuple{tr("Flash"), flash_, flashUsed_}, {tr("RAM"), ram_, ramUsed_}}) {
        box->setAccessibleName(name);
        box->setRange(1, 1'000'000);
        box->setSuffix(tr(" KB"));
        box->setKeyboardTracking(false);
        box->setButtonSymbols(QAbstractSpinBox::NoButtons);
        box->setFixedWidth(84);
        used->setAccessibleName(tr("%1 needed").arg(name));
        used->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
        layout->addWidget(label(name, "muted"), row, 1);
        layout->addWidget(box, row, 2);
        layout->addWidget(used, row++, 3);
        connect(box, &QSpinBox::valueChanged, this, [this] { setBudget(flash_->value(), ram_->value()); });
    }
    connect(board_, &QComboBox::activated, this,
            [this](int index) { setBudget(boards()[index].flash, boards()[index].ram); });
    connect(&toggle, &QAction::triggered, this,
            [this](bool on) { setBudget(on ? boards()[1].flash : 0, on ? boards()[1].ram : 0); });
    connect(&document, &Document::changed, this, &BudgetStrip::refresh);
    hide();
}

void BudgetStrip::setBudget(int64_t flash, int64_t ram) {
    document_.edit(tr("set the budget"), [&](Project& project) {
        for (const auto& [name, kilobytes] : {std::pair{"flash", flash}, {"ram", ram}}) {
            project.training.settings.erase(name);
            if (kilobytes > 0) project.training.settings[name] = kilobytes;
        }
    });
}

void BudgetStrip::refresh() {
    toggle_.setChecked(hasBudget(document_.project()));
    setVisible(toggle_.isChecked());
    if (isHidden()) return;
    const Settings options = document_.project().training.options();
    const int64_t flash = options.integer("flash"), ram = options.integer("ram");
    const QSignalBlocker quietFlash(flash_), quietRam(ram_);
    flash_->setValue(flash > 0 ? static_cast<int>(flash) : flash_->maximum());
    ram_->setValue(ram > 0 ? static_cast<int>(ram) : ram_->maximum());
    const auto known = std::ranges::find_if(
        boards(), [&](const Board& board) { return board.flash == flash && board.ram == ram; });
    board_->setCurrentIndex(known == boards().end() ? -1 : static_cast<int>(known - boards().begin()));
    const std::optional<Footprint>& footprint = document_.footprint();
    if (!footprint) {
        for (QLabel* used : {flashUsed_, ramUsed_}) used->clear();
        return;
    }
    const auto show = [](QLabel& used, const QString& words, int64_t own, int64_t needed, int64_t allowed) {
        used.setText(words.arg(text(kilobytesText(own)), text(kilobytesText(needed))));
        setRole(used, needed > allowed * kKilobyte ? "error" : "body");
    };
    show(*flashUsed_, tr("%1 in int8; %2 with the code"), footprint->flash, footprint->flashNeeded(),
         flash_->value());
    show(*ramUsed_, tr("%1 at the peak; %2 with the input"), footprint->ram, footprint->ramNeeded(),
         ram_->value());
}

}  // namespace espalier::ui
