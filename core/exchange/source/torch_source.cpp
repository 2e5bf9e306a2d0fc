// A model as a Python file: an nn.Module, the reading of its inputs, and the loading of its weights.
#include <fmt/ranges.h>

#include "core/data/table/values/cells.h"
#include "core/data/table/values/raw_values.h"
#include "core/exchange/export.h"
#include "core/exchange/source/picture_lines.h"
#include "core/exchange/source/scene_lines.h"
#include "core/exchange/source/spelling.h"
#include "core/exchange/source/text_lines.h"
#include "core/exchange/source/torch_module.h"

namespace espalier {
namespace {

constexpr const char* kSumRows = R"(

def sum_rows(table, indices, factors=1.0):
    """For each list of indices, the sum of those rows. An index outside the table adds nothing."""
    known = (indices >= 0) & (indices < len(table))
    return (table[indices * known] * torch.where(known, factors, 0.0)[..., None]).sum(1)
)";

template <class Pairs, class Write>
std::string dictionary(const Pairs& pairs, Write write, const std::string& indent = "    ") {
    Names items;
    for (const auto& [key, value] : pairs) items.push_back(pythonText(key) + ": " + write(value));
    return items.empty() ? "{}" : '{' + wrapped(items, indent) + '}';
}

constexpr const char* kCodeOf = R"py(

def code_of(known, cell):
    """Blanks and letter case do not matter, except in a code of one or two letters. -1 if it is unknown."""
    text = " ".join(unicodedata.normalize("NFC", str(cell)).split())
    return -1 if cell is None or cell != cell else known.get(text, known.get(text.casefold(), -1) if len(text) > 2 else -1)
)py";

std::string tableConstants(const InputSchema& input) {
    std::vector<std::pair<std::string, std::string>> origins, missing, categories;
    for (const ColumnSchema& column : input.columns()) {
        if (column.text) continue;
        if (column.categorical) {
            std::map<std::string, int32_t> codes = spellingsOf(column);
            std::erase_if(codes, [](const auto& entry) { return trimmed(entry.first) != entry.first; });
            categories.emplace_back(
                column.name,
                dictionary(codes, [](int32_t code) { return std::to_string(code); }, "        "));
            continue;
        }
        origins.emplace_back(column.name, fmt::format("{}", column.origin));
        if (!column.missing.codes.empty())
            missing.emplace_back(column.name, fmt::format("[{}]", fmt::join(column.missing.codes, ", ")));
    }
    return "# What is taken off each number, in double precision, before the network sees it.\nORIGINS = " +
           dictionary(origins, std::identity()) +
           "\n# Numbers that stand for a missing value.\nMISSING = " + dictionary(missing, std::identity()) +
           '\n' +
           (categories.empty() ? "" : "CATEGORIES = " + dictionary(categories, std::identity()) + '\n');
}

std::string tableReader(const InputSchema& input) {
    const InputTraits traits = input.traits();
    const bool hasCodes = input.needs(InputPort::Conversion::LookUp), hasWindows = input.traits().window > 0;
    const int64_t rows = elementCount(input.ports().front().shape);
    return fmt::format(
        R"({6}

def centred(name, value):
    return math.nan if value is None or value in MISSING.get(name, ()) else float(value) - ORIGINS[name]


def encode({0}):
    """The model's arguments, from {1}rows as dictionaries by column.

    None stands for a missing value, and dates are days since 1970.
    """
{2}    numbers = [[centred(name, row[name]) for name in ORIGINS] for row in rows]
{3}{7}    return ({8}{4}{9}{5}{10})
)",
        hasWindows ? "windows" : "rows", hasWindows ? fmt::format("lists of {} ", rows) : "",
        hasWindows ? "    rows = [row for window in windows for row in window]\n" : "",
        hasCodes ? "    codes = [[code_of(known, row[name]) for name, known in CATEGORIES.items()] for row "
                   "in rows]\n"
                 : "",
        hasWindows ? fmt::format(".reshape(len(windows), {}, len(ORIGINS))", rows) : "",
        !hasCodes    ? ""
        : hasWindows ? fmt::format(" torch.tensor(codes).reshape(len(windows), {}, -1)", rows)
                     : " torch.tensor(codes)",
        (hasCodes ? kCodeOf : "") + (traits.texts > 0 ? "\n\n" + tokeniserLines(input) : ""),
        traits.texts > 0 ? "    lists = [[own for column in TEXTS for own in tokenise(row[column[\"name\"]], "
                           "column).values()] for row in rows]\n"
                         : "",
        traits.isAllText ? "" : "torch.tensor(numbers, dtype=torch.float32)", traits.isAllText ? "" : ",",
        traits.texts == 0 ? ""
                          : fmt::format("{}*map(torch.tensor, zip(*lists)),", hasCodes           ? ", "
                                                                              : traits.isAllText ? ""
                                                                                                 : " "));
}

std::string pictureReader(const InputSchema& input) {
    return "\n\ndef read_picture(path):\n    \"\"\"One sample, from its file.\"\"\"\n    "
           "import numpy as np\n    from PIL import Image\n\n" +
           pictureLines(input.shape, "    ") + "    return torch.from_numpy(pixels)\n";
}

}  // namespace

Encoded encodePytorch(const ExportRequest& request, const std::string& stem) {
    const Model& model = request.model;
    const TorchModule module = torchModuleOf(model);
    const InputSchema& input = model.schema.inputs.front();
    const bool hasColumns = !input.columns().empty();

    std::string constants = "METADATA = " + dictionary(request.metadata, pythonText) + '\n';
    constants += "STAMP = " + pythonText(stampOf(model)) + '\n';

    const auto listOf = [](Names names) {
        std::ranges::transform(names, names.begin(), pythonText);
        return '[' + wrapped(names, "    ") + ']';
    };
    if (!model.schema.target.classNames().empty())
        constants += "CLASSES = " + listOf(model.schema.target.classNames()) + '\n';
    if (!model.schema.target.labels.empty())
        constants += "LABELS = " + listOf(model.schema.target.labels) + '\n';
    std::vector<std::pair<std::string, Names>> further;
    further.reserve(model.schema.furtherTargets.size());
    for (const TargetSchema& target : model.schema.furtherTargets)
        further.emplace_back(target.name(), target.valueNames());
    if (!further.empty())
        constants +=
            "# What the values of each further head stand for.\nNAMES = " + dictionary(further, listOf) +
            '\n';
    if (model.threshold)
        constants +=
            fmt::format("THRESHOLD = {}  # The second class is predicted if its probability is above this.\n",
                        *model.threshold);
    if (hasColumns) constants += tableConstants(input);
    if (const std::span texts = textsOf(input); !texts.empty())
        constants += fmt::format("# The vocabulary of each column of text.\nTEXTS = json.loads({})\n",
                                 pythonText(compactJson(columnsJson({texts.begin(), texts.end()}))));
    const std::string reader = hasColumns ? tableReader(input)
                               : model.schema.target.scene
                                   ? pictureReader(input) + "\n\n" + sceneLines(model.schema)
                               : input.needs(InputPort::Conversion::DecodePicture) ? pictureReader(input)
                                                                                   : "";

    Encoded encoded = encodeSafetensors(request, stem);
    encoded.companion = std::move(encoded.bytes);
    encoded.remark = "Its weights were read back and checked; the source has not been run.";
    encoded.difference.reset();
    encoded.bytes = fmt::format(
        R"py("""A trained network with its preprocessing, written by Espalier. Dropout and noise are left out."""

import json
import math
import unicodedata
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import load_file
from torch import nn

{}# By each tensor's name in the safetensors file, its key in the model's state.
KEYS = {}
{}

class Model(nn.Module):
    def __init__(self):
        super().__init__()
{}
    def forward(self, {}):
        """Gives {}."""
{}

def load(path=None):
    if path is None:
        path = Path(__file__).with_suffix(".safetensors")
        with safe_open(path, "pt") as file:
            if (file.metadata() or {{}}).get("espalier.stamp") != STAMP:
                raise ValueError(f"{{path}} holds the weights of another export than this source. Export again.")
    model, stored = Model(), load_file(path)
    state = model.state_dict()
    for name, key in KEYS.items():
        state[key].copy_(stored[name])
    return model.eval()
{})py",
        constants, dictionary(module.keys, pythonText),
        (module.forward + module.outputs).find("sum_rows(") == std::string::npos ? "" : kSumRows,
        module.setUp, fmt::join(module.arguments, ", "), model.schema.task().outputHelp(),
        module.forward +
            (module.outputs.empty()
                 ? ""
                 : fmt::format(
                       "\n    def outputs(self, {}):\n        \"\"\"Gives all outputs, by name.\"\"\"\n{}",
                       fmt::join(module.arguments, ", "), module.outputs)),
        reader);
    return encoded;
}

}  // namespace espalier
