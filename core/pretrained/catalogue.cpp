#include "core/pretrained/catalogue.h"

#include <QFile>
#include <QStandardPaths>

#include "core/base/json.h"
#include "core/base/text.h"
#include "core/data/io/files.h"
#include "core/data/text/vocabulary.h"
#include "core/project/format/network_json.h"

namespace espalier {
namespace {

Names readNamesOfTensors(const Json* json) {
    if (json == nullptr) return {};
    if (!json->is_array() ||
        !std::all_of(json->begin(), json->end(), [](const Json& name) { return name.is_string(); }))
        throw Error("tensors must be named in a list of texts.");
    return json->get<Names>();
}

TensorRule readTensorRule(ObjectReader& reader) {
    const std::vector parts{Setting::word("part", {"whole", "first_row", "grid"}, "")};
    const SettingValues values = reader.settings(parts);
    const Names& words = parts.front().words;
    return {readNamesOfTensors(&reader.required("from")),
            static_cast<TensorRule::Part>(std::ranges::find(words, Settings(parts, values).word("part")) -
                                          words.begin())};
}

}  // namespace

PretrainedNetwork parsePretrained(const std::string& name, std::string_view text) {
    const Json json = parseJson(text);
    ObjectReader reader(json);
    const std::vector numbers{
        Setting::integer("rank", 100, 1, 1000, ""), Setting::integer("bytes", 1, 1, int64_t{2000} << 20, ""),
        Setting::integer("size", 224, 1, 1'000'000, ""), Setting::number("tuning_rate", 1e-4, 0, 1, "")};
    for (const char* key : {"title", "licence", "repository", "revision", "bytes", "sha256"})
        reader.required(key);
    const SettingValues values = reader.settings(numbers);
    const Settings read(numbers, values);
    PretrainedNetwork network;
    network.type = name;
    network.title = reader.text("title");
    network.help = reader.text("help");
    network.licence = reader.text("licence");
    network.rank = read.integer("rank");
    network.repository = reader.text("repository");
    network.revision = reader.text("revision");
    network.weights = {"model.safetensors", reader.text("sha256"), read.integer("bytes")};
    if (const Json* vocabulary = reader.optional("vocabulary")) {
        readObject(vocabulary, "vocabulary", [&](ObjectReader& keys) {
            const std::vector size{Setting::integer("bytes", 1, 1, 100 << 20, "")};
            const SettingValues given = keys.settings(size);
            network.vocabulary = {kPiecesFile, keys.text("sha256"), Settings(size, given).integer("bytes")};
        });
    }
    network.size = read.integer("size");
    if (!network.readsText() && network.size > 4096) throw Error("its size is over the limit of 4096.");
    network.tuningRate = read.number("tuning_rate");
    network.unused = readNamesOfTensors(reader.optional("unused"));
    readEach(reader.optional("tensors"), "tensors", [&](const std::string& ending, const Json& rule) {
        readObject(&rule, ending, [&](ObjectReader& keys) { network.rules[ending] = readTensorRule(keys); });
    });
    network.body = readFragment(reader);
    reader.finish();
    if (network.body.network.size() < 2 || network.body.network.front().type != "input")
        throw Error("its network must begin with an input, and end with its features.");
    return network;
}

std::vector<PretrainedNetwork> pretrainedCatalogue() {
    static const std::map<std::string, std::string_view> kBuiltIn{
#include "pretrained.inc"
    };
    std::vector<PretrainedNetwork> all;
    all.reserve(kBuiltIn.size());
    for (const auto& [name, text] : kBuiltIn) all.push_back(parsePretrained(name, text));
    const Path folder =
        Path(QFile::encodeName(QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation))
                 .toStdString()) /
        "espalier/pretrained";
    std::error_code ignored;
    for (const Path& file : std::set<Path>(std::filesystem::directory_iterator(folder, ignored), {})) {
        if (endingOf(file) != ".json" || kBuiltIn.contains(file.stem())) continue;
        const std::string text = readFile(file, size_t{10} << 20);
        all.push_back(at(named(file), [&] { return parsePretrained(file.stem(), text); }));
    }
    std::ranges::stable_sort(all, {}, &PretrainedNetwork::rank);
    return all;
}

PretrainedNetwork pretrainedNetwork(std::string_view name) {
    return findType(pretrainedCatalogue(), name, "pretrained network");
}

}  // namespace espalier
