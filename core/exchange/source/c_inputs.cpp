#include "core/exchange/source/c_inputs.h"

#include <algorithm>
#include <cmath>

#include "core/data/table/cells.h"
#include "core/data/table/raw_values.h"
#include "core/graph/error.h"

namespace espalier {
namespace {

/// From 0 to 100, in no order. The generated code works out the same.
int64_t patternAt(int64_t place) { return (place % 101 * 37 + 11) % 101; }

constexpr const char* kPattern = "(i % 101 * 37 + 11) % 101";

}  // namespace

CInputs::CInputs(const Schema& schema, const std::string& prefix) : names_(reservedInC(prefix)) {
    for (const InputSchema& input : schema.inputs) {
        if (input.kind == InputSchema::Kind::Table) {
            addTable(input, prefix);
            continue;
        }
        const bool isImage = input.kind == InputSchema::Kind::Image;
        members += fmt::format("    /* {}{} */\n", describe(input.shape),
                               isImage              ? ", channels first, from 0 to 1"
                               : input.features > 0 ? ", padded with -1"
                                                    : "");
        addArray(input.name,
                 schema.inputs.size() > 1 ? input.name
                 : isImage                ? "pixels"
                 : input.features > 0     ? "indices"
                                          : "values",
                 input.shape, input.features);
        if (input.valued) addArray(input.valuesFeed(), "values", input.shape, 0);
    }
}

void CInputs::addArray(const std::string& feed, const std::string& member, const Shape& shape,
                       int64_t features) {
    const std::string name = names_.claim(member);
    const int64_t count = elementCount(shape);
    members += fmt::format("    {} {}[{}];\n", features > 0 ? "int32_t" : "float", name, count);
    addresses[feed] = "input->" + name;
    structBytes += 4 * count;
    madeUp += fmt::format("    for (long i = 0; i < {}; ++i) input.{}[i] = {};\n", count, name,
                          features > 0 ? fmt::format("(int32_t)({} % {})", kPattern, features)
                                       : fmt::format("(float)({}) / 100", kPattern));
    Field::Reals reals;
    Field::Indices indices;
    for (int64_t place = 0; place < count; ++place) {
        reals.push_back(static_cast<float>(patternAt(place)) / 100);
        indices.push_back(static_cast<int32_t>(patternAt(place) % std::max<int64_t>(features, 1)));
    }
    sample.fields.push_back(features > 0 ? Field{feed, count, indices} : Field{feed, count, reals});
}

void CInputs::addLookup(const ColumnSchema& column, const std::string& function) {
    Names entries;
    for (const auto& [spelling, code] : spellingsOf(column)) {
        if (trimmed(spelling) == spelling)
            entries.push_back(fmt::format("{{{}, {}}}", cText(spelling), code));
    }
    entries.emplace_back("{0, -1}");
    declarations +=
        fmt::format("/* The code of a cell's text, or -1. */\nint32_t {}(const char *text);\n", function);
    definitions += fmt::format(R"(int32_t {}(const char *text) {{
    static const struct {{ const char *text; int32_t code; }} known[] = {{{}}};
    long i = 0;
    while (*text == ' ' || *text == '\t') ++text;
    for (; known[i].text; ++i) {{
        const char *a = known[i].text, *b = text;
        while (*a && *a == *b) ++a, ++b;
        while (*b == ' ' || *b == '\t') ++b;
        if (!*a && !*b) break;
    }}
    return known[i].code;
}}
)",
                               function, wrapped(entries, "        "));
}

void CInputs::addTable(const InputSchema& input, const std::string& prefix) {
    const int64_t steps = std::max<int64_t>(input.window, 1), numbers = input.numberColumns();
    const bool hasSteps = input.window > 0;
    const std::string length = hasSteps ? fmt::format("[{}]", steps) : "", step = hasSteps ? "[i]" : "";
    const std::string each = hasSteps ? fmt::format("for (long i = 0; i < {}; ++i) ", steps) : "";
    members += fmt::format("    /* NAN stands for a missing number, and -1 for a missing category. Dates are "
                           "days since 1970.{} */\n",
                           hasSteps ? " The oldest row comes first." : "");
    Field::Reals row;
    for (size_t place = 0; place < input.columns.size(); ++place) {
        const ColumnSchema& column = input.columns[place];
        const std::string name = names_.claim(column.name);
        structBytes += steps * (column.categorical ? 4 : 8);
        if (column.categorical) {
            Names texts;
            std::ranges::transform(column.categories, std::back_inserter(texts), cText);
            const std::string list =
                fmt::format("const char *const {}_categories_of_{}[{}]", prefix, name, texts.size());
            members += fmt::format("    int32_t {}{}; /* A place in {}_categories_of_{} */\n", name, length,
                                   prefix, name);
            declarations += "extern " + list + ";\n";
            definitions += list + " = {" + wrapped(texts, "    ") + "};\n";
            addLookup(column, fmt::format("{}_code_of_{}", prefix, name));
            addresses[input.categoryFeed(place)] = fmt::format("({}input->{})", hasSteps ? "" : "&", name);
            const auto code =
                static_cast<int32_t>(patternAt(static_cast<int64_t>(place)) % std::ssize(texts));
            madeUp += fmt::format("    {}input.{}{} = {};\n", each, name, step, code);
            sample.fields.push_back({input.categoryFeed(place), steps, Field::Indices(steps, code)});
            continue;
        }
        members += fmt::format("    double {}{};\n", name, length);
        std::string unlessMissing;
        for (const double code : column.missing.codes)
            unlessMissing += fmt::format("input->{}{} == {:#} ? NAN : ", name, step, code);
        preparation += fmt::format("    {}centred[{}{}] = {}(float)(input->{}{} - ({:#}));\n", each,
                                   hasSteps ? fmt::format("i * {} + ", numbers) : "", row.size(),
                                   unlessMissing, name, step, column.origin);
        const double value = column.origin + column.fill +
                             (static_cast<double>(patternAt(static_cast<int64_t>(place))) / 100 - 0.5) /
                                 (column.scale > 0 ? column.scale : 1);
        madeUp += fmt::format("    {}input.{}{} = {:#};\n", each, name, step, value);
        row.push_back(static_cast<float>(value - column.origin));
    }
    if (numbers == 0) return;
    definitions += fmt::format("static float centred[{}];\n", steps * numbers);
    staticBytes += 4 * steps * numbers;
    addresses[input.name] = "centred";
    Field::Reals rows;
    for (int64_t repeat = 0; repeat < steps; ++repeat) rows.insert(rows.end(), row.begin(), row.end());
    sample.fields.push_back({input.name, steps * numbers, rows});
}

}  // namespace espalier
