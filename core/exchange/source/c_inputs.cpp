#include "core/exchange/source/c_inputs.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/data/table/values/cells.h"
#include "core/data/table/values/raw_values.h"
#include "core/data/text/text_fields.h"
#include "core/exchange/source/c_raw_input.h"
#include "core/exchange/source/c_tokeniser.h"

namespace espalier {
namespace {

/// How C spells a column that has one value, or one for each of some rows.
struct ColumnText {
    explicit ColumnText(const InputPort& port) : rows(elementCount(port.shape)) {
        if (port.shape.empty()) return;
        length = fmt::format("[{}]", rows);
        row = "[i]";
        each = fmt::format("for (long i = 0; i < {}; ++i) ", rows);
    }

    int64_t rows;
    std::string length, row, each;
};

}  // namespace

CInputs::CInputs(const Schema& schema, const std::string& prefix) : names_(reservedInC(prefix)) {
    for (const InputSchema& input : schema.inputs) {
        const std::vector<InputPort> ports = input.ports();
        const InputPort& first = ports.front();
        members +=
            first.isOfText() ? ""
            : first.column == nullptr
                ? fmt::format("    /* {}{} */\n", describe(first.shape), first.remark)
                : fmt::format("    /* NAN stands for a missing number, and -1 for a missing category. "
                              "Dates are days since 1970.{} */\n",
                              first.shape.empty()
                                  ? ""
                                  : " The oldest row comes first. Wait until all rows hold real readings.");
        for (int64_t index = 0; index < std::ssize(ports); ++index) {
            const InputPort& port = ports[index];
            if (port.conversion == InputPort::Conversion::LookUp) {
                addCategory(port, prefix, index);
            } else if (port.conversion == InputPort::Conversion::SubtractOrigin) {
                addNumber(port, index);
            } else if (!port.isOfText()) {
                addArray(port, schema.inputs.size() > 1 && index == 0 ? input.name : port.name);
            }
        }
        addTexts(input);
    }
}

void CInputs::addTexts(const InputSchema& input) {
    TextColumn example;
    example.append("What is the price of a café crème in 北京? I've 2 left.");
    CTokeniser tokeniser;
    for (size_t index = 0; const ColumnSchema& column : textsOf(input)) {
        const std::string member = names_.claim(column.name), lists = fmt::format("text{}", index),
                          feed = TableInput::textFeed(input, index);
        members += fmt::format("    const char *{}; /* UTF-8, of which the first {} {} are read */\n", member,
                               column.text->mostWords, column.text->hasPieces() ? "pieces" : "words");
        structBytes += 8;
        preparation += tokeniser.add(column.text.value(), lists, "input->" + member);
        addresses[feed] = lists + "_tokens";
        addresses[TextInput::wordsFeed(feed)] = lists + "_words";
        madeUp += fmt::format("    input.{} = {};\n", member, cText(example[0]));
        std::ranges::move(encodeTexts(input, index++, example).fields, std::back_inserter(sample.fields));
    }
    definitions += tokeniser.definitions;
    staticBytes += tokeniser.staticBytes;
    flashBytes += tokeniser.flashBytes;
}

void CInputs::addArray(const InputPort& port, const std::string& member) {
    const std::string& feed = port.feed;
    const int64_t features = port.limit;
    const std::string name = names_.claim(member);
    const int64_t count = elementCount(port.shape);
    members += fmt::format("    {} {}[{}];\n", traitsOf(port.type).cName, name, count);
    addresses[feed] = "input->" + name;
    structBytes += 4 * count;
    if (count == 1 && features > 0 && port.name == "length") {
        madeUp += fmt::format("    input.{}[0] = {};\n", name, features - 1);
        return sample.fields.push_back({feed, 1, Field::Indices{static_cast<int32_t>(features - 1)}});
    }
    madeUp += fmt::format("    for (long i = 0; i < {}; ++i) input.{}[i] = {};\n", count, name,
                          features > 0 ? fmt::format("(int32_t)({} % {})", kPatternInC, features)
                                       : fmt::format("(float)({}) / 100", kPatternInC));
    Field::Reals reals;
    Field::Indices indices;
    for (int64_t index = 0; index < count; ++index) {
        reals.push_back(static_cast<float>(patternAt(index)) / 100);
        indices.push_back(static_cast<int32_t>(patternAt(index) % std::max<int64_t>(features, 1)));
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

void CInputs::addCategory(const InputPort& port, const std::string& prefix, int64_t index) {
    const ColumnText spelt(port);
    const std::string name = names_.claim(port.name);
    Names texts;
    std::ranges::transform(port.column->categories, std::back_inserter(texts), cText);
    const std::string list =
        fmt::format("const char *const {}_categories_of_{}[{}]", prefix, name, texts.size());
    members += fmt::format("    int32_t {}{}; /* An index into {}_categories_of_{} */\n", name, spelt.length,
                           prefix, name);
    structBytes += 4 * spelt.rows;
    declarations += "extern " + list + ";\n";
    definitions += list + " = {" + wrapped(texts, "    ") + "};\n";
    addLookup(*port.column, fmt::format("{}_code_of_{}", prefix, name));
    addresses[port.feed] = fmt::format("({}input->{})", port.shape.empty() ? "&" : "", name);

    const auto code = static_cast<int32_t>(patternAt(index) % port.limit);
    madeUp += fmt::format("    {}input.{}{} = {};\n", spelt.each, name, spelt.row, code);
    sample.fields.push_back({port.feed, spelt.rows, Field::Indices(spelt.rows, code)});
}

void CInputs::addNumber(const InputPort& port, int64_t index) {
    const ColumnText spelt(port);
    const ColumnSchema& column = *port.column;
    const std::string name = names_.claim(port.name);
    if (port.position == 0) {
        const int64_t count = spelt.rows * port.feedWidth;
        addresses[port.feed] =
            fmt::format("centred{}", staticBytes == 0 ? "" : std::to_string(addresses.size()));
        definitions += fmt::format("static float {}[{}];\n", addresses[port.feed], count);
        staticBytes += 4 * count;
        sample.fields.push_back({port.feed, count, Field::Reals(count)});
    }
    members += fmt::format("    double {}{};\n", name, spelt.length);
    structBytes += 8 * spelt.rows;
    std::string unlessMissing;
    for (const double code : column.missing.codes)
        unlessMissing += fmt::format("input->{}{} == {:#} ? NAN : ", name, spelt.row, code);
    preparation +=
        fmt::format("    {}{}[{}{}] = {}(float)(input->{}{} - ({:#}));\n", spelt.each, addresses[port.feed],
                    port.shape.empty() ? "" : fmt::format("i * {} + ", port.feedWidth), port.position,
                    unlessMissing, name, spelt.row, column.origin);

    const double spread = 1 / (column.scale > 0 ? column.scale : 1);
    const double value =
        column.origin + column.fill + (static_cast<double>(patternAt(index)) / 100 - 0.5) * spread;
    madeUp += fmt::format("    {}input.{}{} = {:#};\n", spelt.each, name, spelt.row, value);
    auto& fed = std::get<Field::Reals>(sample.field(port.feed).values);
    for (int64_t row = 0; row < spelt.rows; ++row)
        fed[row * port.feedWidth + port.position] = static_cast<float>(value - column.origin);
}

}  // namespace espalier
