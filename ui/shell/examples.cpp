#include "ui/shell/examples.h"

#include <QDir>
#include <QStandardPaths>

#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"
#include "ui/shell/made_up_pictures.h"

namespace espalier::ui {
namespace {

DataSpec penguins() {
    const Path copy = userFolder() / "penguins.csv";
    QFile bundled(":/examples/penguins.csv");
    if (!QFile::exists(pathText(copy)) && bundled.open(QIODevice::ReadOnly)) {
        QDir().mkpath(pathText(userFolder()));
        writeFile(copy, bundled.readAll().toStdString());
    }
    DataSpec spec = dataAt(copy);
    spec.targets = {"species"};
    return spec;
}

DataSpec fashion() {
    const QString folder = QStandardPaths::locate(QStandardPaths::GenericDataLocation,
                                                  "datasets/fashion-mnist", QStandardPaths::LocateDirectory);
    if (folder.isEmpty())
        throw Error(
            "Fashion-MNIST is not installed. Install it with: sudo apt install dataset-fashion-mnist");
    DataSpec spec = dataAt(toPath(folder));
    for (const char* name : {"T-shirt", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker",
                             "Bag", "Ankle boot"})
        spec.merge.emplace(std::to_string(spec.merge.size()), name);
    return spec;
}

/// It is made aside, so that a folder of that name is whole.
DataSpec madeUp(const char* name, void (*make)(const Path&), const Task& task) {
    const Path folder = userFolder() / name;
    if (!std::filesystem::exists(folder)) {
        const Path aside = freePath(userFolder() / fmt::format(".{}", name));
        make(aside);
        std::filesystem::rename(aside, folder);
    }
    DataSpec spec = dataAt(folder);
    spec.settings["task"] = task.name();
    return spec;
}

}  // namespace

const std::vector<Example>& examples() {
    static const std::vector<Example> kExamples{
        {"penguins", QObject::tr("Penguins"),
         QObject::tr("Tell three species apart from a table of 344 birds. Data: Horst, Hill and Gorman."),
         ":/icons/table.svg", penguins},
        {"fashion-mnist", QObject::tr("Fashion-MNIST"),
         QObject::tr("Recognise ten kinds of clothing in 70,000 small pictures. Data: Zalando Research."),
         ":/icons/shirt.svg", fashion},
        {"cells", QObject::tr("Cells"),
         QObject::tr("Outline and measure cells and their nuclei in 60 made-up pictures."),
         ":/icons/cell.svg", [] { return madeUp("example-cells", makeCells, segmentationTask()); }},
        {"parts", QObject::tr("Parts"),
         QObject::tr("Find and count nuts, screws and washers in 80 made-up pictures."), ":/icons/box.svg",
         [] { return madeUp("example-parts", makeParts, detectionTask()); }},
    };
    return kExamples;
}

const std::vector<Example>& toySets() {
    const auto toy = [](const char* name, const QString& title) {
        return Example{name, title, {}, {}, [name] { return dataAt(std::string("toy:") + name); }};
    };
    static const std::vector<Example> kToys{
        toy("spirals", QObject::tr("Spirals")), toy("moons", QObject::tr("Moons")),
        toy("circles", QObject::tr("Circles")), toy("xor", QObject::tr("XOR")),
        toy("curve", QObject::tr("Noisy curve"))};
    return kToys;
}

}  // namespace espalier::ui
