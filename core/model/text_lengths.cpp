#include "core/model/text_lengths.h"

#include <algorithm>
#include <bit>

namespace espalier {

namespace {

/// Exact for short texts, which are many, and within an eighth for long ones.
int64_t paddedLength(int64_t steps) {
    return roundUp(
        std::max<int64_t>(steps, 4),
        std::max<int64_t>(1, static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(steps))) / 8));
}

Schema withStepsCut(Schema schema, int64_t steps) {
    for (ColumnSchema& column : std::get<TableInput>(schema.inputs.front().definition).texts)
        column.text->mostWords = std::min(column.text->mostWords, steps);
    return schema;
}

std::map<std::string, Shape> shapesOf(const Program& program) {
    std::map<std::string, Shape> shapes;
    for (const auto& [name, spec] : program.states) shapes[name] = spec.shape;
    for (const auto& [name, output] : program.outputs) shapes[name] = output.shape();
    return shapes;
}

/// By the name of each input that its outputs need, the values in a sample.
std::map<std::string, int64_t> feedsOf(const Program& program) {
    const std::vector<bool> isRead = program.graph->ancestors(program.roots());
    std::map<std::string, int64_t> feeds;
    for (NodeId id = 0; id < program.graph->size(); ++id) {
        const Node& node = (*program.graph)[id];
        if (const auto* fed = node.as<op::Input>(); fed != nullptr && isRead[id])
            feeds[fed->name] = elementCount(node.shape);
    }
    return feeds;
}

}  // namespace

std::vector<LengthGroup> groupsByLength(const Project& project, const Schema& schema,
                                        const FrozenPrefix& prefix, const Samples& samples,
                                        const Rows& rows) {
    const Program whole = prefixProgram(project, schema, prefix);
    const Schema shortest = withStepsCut(schema, paddedLength(0));
    const bool canBeCut = firstError(lowerNetwork(project, shortest, Mode::Inference).problems) == nullptr &&
                          shapesOf(prefixProgram(project, shortest, prefix)) == shapesOf(whole);
    Integers lengths(rows.size());
    for (size_t text = 0; text < textsOf(schema.inputs.front()).size(); ++text) {
        const Field& words =
            samples.field(TextInput::wordsFeed(TableInput::textFeed(schema.inputs.front(), text)));
        if (!feedsOf(whole).contains(words.name)) continue;
        std::vector<float> list(words.width);
        for (size_t index = 0; index < rows.size(); ++index) {
            words.read(rows[index], list);
            lengths[index] = std::max(lengths[index],
                                      canBeCut ? std::ranges::find(list, -1.F) - list.begin() : words.width);
        }
    }
    std::map<int64_t, std::vector<size_t>> members;
    for (size_t index = 0; index < rows.size(); ++index)
        members[paddedLength(lengths[index])].push_back(index);
    std::vector<LengthGroup> groups;
    groups.reserve(members.size());
    for (auto& [steps, own] : members)
        groups.push_back({canBeCut ? withStepsCut(schema, steps) : schema, steps, std::move(own)});
    return groups;
}

Samples fieldsCutFor(const Program& program, const Samples& samples, const Rows& rows) {
    const std::map<std::string, int64_t> feeds = feedsOf(program);
    Samples read{samples.count};
    std::ranges::copy_if(samples.fields, std::back_inserter(read.fields),
                         [&](const Field& field) { return feeds.contains(field.name); });
    Samples cut = copyOf(read, rows);
    for (Field& field : cut.fields) {
        const int64_t width = feeds.at(field.name);
        if (width == field.width) continue;
        auto& indices = std::get<Field::Indices>(field.values);
        for (int64_t row = 1; row < cut.count; ++row)
            std::copy_n(indices.begin() + row * field.width, width, indices.begin() + row * width);
        indices.resize(cut.count * width);
        field.width = width;
    }
    return cut;
}

}  // namespace espalier
