#include "ui/shell/examples.h"

#include <QDir>
#include <QStandardPaths>

#include "core/data/data_kind.h"
#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/system/process.h"
#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"
#include "ui/shell/made_up_pictures.h"
#include "ui/shell/made_up_series.h"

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
    QString folder = pathText(besideProgram("../share/datasets/fashion-mnist"));
    if (!QFile::exists(folder))
        folder = QStandardPaths::locate(QStandardPaths::GenericDataLocation, "datasets/fashion-mnist",
                                        QStandardPaths::LocateDirectory);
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
DataSpec madeUp(const char* name, void (*make)(const Path&), const Task& task, const char* file = nullptr) {
    const Path folder = userFolder() / name;
    if (!std::filesystem::exists(folder)) {
        const Path aside = freePath(userFolder() / fmt::format(".{}", name));
        make(aside);
        std::filesystem::rename(aside, folder);
    }
    DataSpec spec = dataAt(file != nullptr ? folder / file : folder);
    setTask(spec, task.name());
    return spec;
}

DataSpec sales() {
    DataSpec spec = madeUp("example-sales", makeSales, forecastTask(), "sales.csv");
    spec.targets = {"sales"};
    spec.settings["horizon"] = 14;
    return spec;
}

}  // namespace

const std::vector<Example>& examples() {
    static const std::vector<Example> kExamples{
        {"penguins", QObject::tr("Penguins"),
         QObject::tr("Tell three species apart. Data: Horst, Hill and Gorman."), ":/icons/table.svg",
         penguins},
        {"fashion-mnist", QObject::tr("Fashion-MNIST"),
         QObject::tr("Recognise clothing in 70,000 pictures by Zalando Research."), ":/icons/shirt.svg",
         fashion},
        {"cells", QObject::tr("Cells"), QObject::tr("Outline cells and their nuclei in made-up pictures."),
         ":/icons/cell.svg", [] { return madeUp("example-cells", makeCells, segmentationTask()); }},
        {"parts", QObject::tr("Parts"), QObject::tr("Count nuts, screws and washers in made-up pictures."),
         ":/icons/box.svg", [] { return madeUp("example-parts", makeParts, detectionTask()); }},
        {"sales", QObject::tr("Sales"), QObject::tr("Forecast two weeks of a made-up shop."),
         ":/icons/forecast.svg", sales},
        {"gestures", QObject::tr("Gestures"), QObject::tr("Tell four moves apart in made-up recordings."),
         ":/icons/signal.svg", [] { return madeUp("example-gestures", makeGestures, classificationTask()); }},
        {"pump", QObject::tr("Pump"), QObject::tr("Find faults in a made-up log of sensors."),
         ":/icons/alarm.svg", [] { return madeUp("example-pump", makePumpLog, anomalyTask(), "pump.csv"); }},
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
