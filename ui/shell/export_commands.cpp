#include "ui/shell/export_commands.h"

#include "core/base/text.h"
#include "core/train/pack.h"
#include "ui/canvas/diagram_export.h"
#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"
#include "ui/document/dialogs.h"
#include "ui/shell/export_dialog.h"

namespace espalier::ui {

ExportCommands::ExportCommands(QWidget& window, const Document& document, const LiveRun& run, Banner& banner)
    : window_(window), document_(document), run_(run), banner_(banner) {
    for (const Job* job : {&exporter_, &packer_})
        connect(job, &Job::failed, this,
                [this](const QString& message) { banner_.showError(sentence(message)); });
    connect(&exporter_, &Job::progressed, this, [this](double share) {
        if (banner_.message().startsWith(tr("Writing and checking")))
            banner_.reword(banner_.message().section(u'…', 0, -2) + tr("… %1%").arg(qRound(100 * share)));
    });
    connect(&packer_, &Job::progressed, this, [this](double share) {
        if (banner_.message().startsWith(tr("Packing…")))
            banner_.reword(tr("Packing… %1%").arg(qRound(100 * share)));
    });
}

void ExportCommands::exportModel() {
    const Model outline = loadCheckpoint(checkpointPath(run_.folder(), Which::Best), Tensors::Skip).model;
    ExportDialog dialog(window_, outline, document_.name());
    if (dialog.exec() != QDialog::Accepted) return;
    const ExportFormat& format = dialog.format();
    const Path path = askToWrite(window_, document_, tr("Export %1").arg(text(format.name)),
                                 text(format.name), format.ending);
    if (path.empty()) return;
    if (const Path companion = filesOfExport(path).back();
        companion != path && std::filesystem::exists(companion)) {
        checkOutput(companion, true, outline.project.data);
        if (ask(window_, tr("%1 is written too, and exists already. Replace it?").arg(shortPath(companion)),
                QMessageBox::Yes) != QMessageBox::Yes)
            return;
    }
    banner_.offer(tr("Writing and checking %1…").arg(shortPath(path)),
                  {{tr("Cancel"), [this] { exporter_.cancel(); }}});
    exporter_.start([this, path, options = dialog.request(), folder = run_.folder(),
                     load = run_.loaderOf(Which::Best)](const OnProgress& onProgress) {
        Checkpoint best = loadCheckpoint(checkpointPath(folder, Which::Best), Tensors::WeightsOnly);
        Encoded encoded = espalier::exportModel(
            {std::move(best.model), options.metadata, options.precision, options.batch,
             readRun(folder).progress, best.progress.step, [&] { return load(onProgress).dataset; },
             onProgress, readNotes(folder).testedStep == best.progress.step, options.int8},
            path);
        for (const Problem& warning : encoded.warnings) encoded.remark += ' ' + warning.message;
        return [this, path, folder, step = best.progress.step, remark = encoded.remark,
                losesMuch = encoded.int8 && encoded.int8->losesOverAPoint()] {
            const QString news = tr("Exported %1, with the weights of step %2. %3")
                                     .arg(shortPath(path), countText(step), sentence(text(remark)));
            if (!losesMuch) return banner_.showNews(news);
            banner_.offer(
                news, {{tr("Train briefly for int8"), [this, folder] { emit int8TrainingWanted(folder); }},
                       {tr("Dismiss"), [] {}}});
        };
    });
}

void ExportCommands::exportDiagram(const QString& ending, DiagramForm form) {
    const Path path =
        askToWrite(window_, document_, tr("Export Diagram"), ending.mid(1).toUpper(), ending.toStdString());
    if (path.empty()) return;
    ui::exportDiagram(document_.project(), document_.network(), path, form);
    banner_.showNews(tr("Exported %1.").arg(shortPath(path)));
}

void ExportCommands::pack() {
    Pack contents{toPath(document_.name()).string(), document_.project()};
    // Those of an unsaved project lie among the runs of all others of its name.
    if (!document_.file().empty())
        contents.runs = runsIn(runsFolder(homeOf(document_.file()), contents.name));
    if (!run_.folder().empty() && isRunFolder(run_.folder()) &&
        std::ranges::count(contents.runs, run_.folder()) == 0)
        contents.runs.push_back(run_.folder());
    const QString runs = text(counted(std::ssize(contents.runs), "run"));
    if (!contents.project.data.path.empty()) {
        const auto answer = ask(window_,
                                tr("The zip will hold the project and %1. Put the data in too? Whoever gets "
                                   "the zip can then read it.")
                                    .arg(runs),
                                QMessageBox::Yes | QMessageBox::No);
        if (answer == QMessageBox::Cancel) return;
        contents.withData = answer == QMessageBox::Yes;
    }
    const Path path = askToWrite(window_, document_, tr("Pack into a Zip"), tr("Zip files"), ".zip");
    if (path.empty()) return;
    banner_.offer(tr("Packing…"), {{tr("Cancel"), [this] { packer_.cancel(); }}});
    packer_.start([this, contents, path, runs](const OnProgress& onProgress) {
        writePack(contents, path, onProgress);
        return [this, path, runs, withData = contents.withData] {
            banner_.showNews(
                (withData ? tr("Packed %1, with %2 and the data.") : tr("Packed %1, with %2 and no data."))
                    .arg(shortPath(path), runs));
        };
    });
}

}  // namespace espalier::ui
