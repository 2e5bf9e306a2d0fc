#include "ui/builder/layer_library.h"

#include <QDir>

#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/layers/catalogue.h"
#include "core/project/format/project_text.h"
#include "core/project/network/stock_blocks.h"
#include "ui/common/user_folders.h"
#include "ui/common/widgets.h"

namespace espalier::ui {
namespace {

Path keptFolder() { return userFolder() / "blocks"; }

bool isSetting(const QString& word) { return word.contains('=') || word.front().isDigit() || word == "auto"; }

bool canFollow(const Fragment& fragment, const Shape& sample, const TargetSchema& target) {
    Project trial;
    trial.network = {{"x", "input"}, fragment.network.front()};
    trial.network.back().name = std::string("y");
    trial.network.back().from = {"x"};
    trial.blocks = fragment.blocks;
    const LoweredNetwork network =
        lowerNetwork(trial, {{{.name = "x", .shape = sample}}, target}, Mode::Inference);
    // A loss that suits the task is wanted even if the width before it is yet to be set.
    return network.find("y")->output || trial.network.back().type == target.task->defaultLoss();
}

}  // namespace

LayerLibrary::LayerLibrary(Editor& editor) : editor_(editor) {
    connect(&editor.document(), &Document::opened, this, &LayerLibrary::readKept);
    connect(&editor, &Editor::changed, this, [this] {
        if (editor_.document().project().blocks != projectBlocks_) restock();
    });
    restock();
}

void LayerLibrary::readKept() {
    kept_.clear();
    for (const QFileInfo& file :
         QDir(pathText(keptFolder())).entryInfoList({"*.json"}, QDir::Files, QDir::Name)) {
        try {
            Fragment fragment = parseFragment(readFile(toPath(file.filePath()), size_t{32} << 20));
            if (fragment.network.size() != 1 || !fragment.network.front().isBlock())
                throw Error("it is not one block.");
            kept_.push_back(std::move(fragment));
        } catch (const Error& error) {
            emit editor_.refused(tr("%1 is left out of the palette: %2")
                                     .arg(shortPath(toPath(file.filePath())), text(error.what())));
        }
    }
    restock();
}

void LayerLibrary::restock() {
    projectBlocks_ = editor_.document().project().blocks;
    options_.clear();
    fragments_.clear();
    for (const LayerDefinition& definition : layerCatalogue()) {
        options_.push_back({text(definition.type), text(definition.help), definition.family});
        fragments_.push_back(fragmentOf(definition.type));
    }
    NameSet offered;
    const auto addBlock = [&](const std::string& name, const Blocks& blocks) {
        if (!offered.insert(name).second) return;
        const bool isStock = stockBlocks().contains(name) && stockBlocks().at(name) == blocks.at(name);
        options_.push_back({text(name),
                            text(isStock ? stockBlockHelp(name) : Definitions(blocks).ofBlock(name).help),
                            Family::Block});
        fragments_.push_back(fragmentOfBlock(name, blocks));
    };
    for (const auto& [name, block] : projectBlocks_) addBlock(name, projectBlocks_);
    for (const Fragment& fragment : kept_) addBlock(fragment.network.front().block, fragment.blocks);
    for (const auto& [name, block] : stockBlocks()) addBlock(name, stockBlocks());
    emit changed();
}

std::vector<Option> LayerLibrary::optionsAfter(const DrawnLayer* source) const {
    std::vector<Option> options = options_;
    const Dataset* dataset = editor_.document().data().dataset.get();
    if (source == nullptr || source->lowered == nullptr || !source->lowered->output || dataset == nullptr)
        return options;
    for (size_t index = 0; index < options.size(); ++index)
        options[index].isUnlikely = !canFollow(
            fragments_[index], withoutBatch(source->lowered->output.shape()), dataset->binding.schema.target);
    return options;
}

QString LayerLibrary::nameIn(const QString& typed) {
    const QStringList words = typed.split(' ', Qt::SkipEmptyParts);
    return QStringList(words.begin(), std::find_if(words.begin(), words.end(), isSetting)).join(' ');
}

Fragment LayerLibrary::take(int option, const QString& typed) const {
    Fragment fragment = fragments_.at(option);
    Layer& layer = fragment.network.front();
    const std::vector<Setting> settings = Definitions(fragment.blocks).of(layer).settings;
    const QStringList words = typed.split(' ', Qt::SkipEmptyParts);
    size_t next = 0;
    for (auto word = std::find_if(words.begin(), words.end(), isSetting); word != words.end(); ++word) {
        const bool named = word->contains('=');
        const std::string name = word->section('=', 0, 0).toStdString();
        const auto begins = [&](const Setting& setting) { return setting.name.starts_with(name); };
        const auto found = named ? std::ranges::find_if(settings, begins)
                                 : settings.begin() + std::min(next++, settings.size());
        if (found == settings.end())
            throw Error("{} has no setting for {}.", layer.kind(), inQuotes(word->toStdString()));
        layer.settings[found->name] = found->parsed(word->section('=', -1).toStdString());
    }
    return fragment;
}

Path LayerLibrary::keep(const std::string& block) {
    Fragment fragment = fragmentOfBlock(block, editor_.document().project().blocks);
    fragment.network.front().name = block;
    Path file = keptFolder() / (text(block).toUtf8().toPercentEncoding(" ").toStdString() + ".json");
    QDir().mkpath(pathText(keptFolder()));
    // An earlier block of this name may exist nowhere else.
    const std::string content = formatFragment(fragment);
    if (std::filesystem::exists(file) && readFile(file, size_t{32} << 20) != content)
        throw Error("you keep another block named {}. Rename this one, or delete {}.", inQuotes(block),
                    named(file));
    writeFile(file, content);
    readKept();
    return file;
}

}  // namespace espalier::ui
