#include "tests/support/data_support.h"

#include <QImage>

#include <fmt/ranges.h>
#include <zip.h>

#include "core/base/random.h"
#include "core/runtime/reference_backend.h"

namespace espalier::test {

Dataset loadAt(const Path& path, const Adjust& adjust) {
    DataSpec spec = dataAt(path);
    if (adjust) adjust(spec);
    return loadDataset(spec);
}

Dataset load(const std::string& text, const Adjust& adjust) {
    const Scratch scratch;
    return loadAt(scratch.write("table.csv", text), adjust);
}

std::vector<float> sampleOf(const Samples& samples, int32_t row, std::string_view field) {
    const Field& found = *std::ranges::find(samples.fields, field, &Field::name);
    std::vector<float> values(found.width);
    found.read(row, values);
    return values;
}

std::string encoded(const Dataset& dataset) {
    std::string text = formatSchema(dataset.binding.schema);
    for (const int32_t row : dataset.binding.split.training) {
        for (const Field& field : dataset.samples.fields)
            text += fmt::format(" {}", fmt::join(sampleOf(dataset.samples, row, field.name), " "));
    }
    return text;
}

Array inputsOf(const Schema& schema, const Samples& samples) {
    Program program;
    program.outputs["x"] = schema.inputs.front().preprocess(*program.graph).values;
    ReferenceBackend<float> backend;
    const auto executable = backend.compile(program, samples.count);
    gather(samples, allRows(samples.count), backend, *executable);
    executable->run();
    return executable->output("x");
}

std::string problemsOf(const Dataset& dataset) {
    std::string text;
    for (const Problem& problem : dataset.summary.problems) text += problem.message + '\n';
    return text;
}

/// The plants with another column in front.
std::string withColumn(const std::string& name, const std::function<std::string(int)>& cell) {
    std::string text;
    int row = -1;
    for (const QByteArray& line : QByteArray::fromStdString(plantsCsv()).trimmed().split('\n')) {
        text += fmt::format("{},{}\n", row < 0 ? name : cell(row), line.toStdString());
        ++row;
    }
    return text;
}

std::string firstReplaced(std::string text, std::string_view from, std::string_view to) {
    return text.replace(text.find(from), from.size(), to);
}

std::string zipped(const std::map<std::string, std::string>& entries) {
    const Scratch scratch;
    zip_t* archive = zip_open((scratch / "archive").c_str(), ZIP_CREATE, nullptr);
    for (const auto& [name, bytes] : entries)
        zip_file_add(archive, name.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
    zip_close(archive);
    return bytesOf(scratch / "archive");
}

Path writePictures(const Scratch& scratch, const std::string& folder, int each, uint64_t seed) {
    RandomSequence random(seed);
    for (const auto& [label, level] : {std::pair{"light", 150}, std::pair{"dark", 20}}) {
        std::filesystem::create_directories(scratch / folder / label);
        for (int number = 0; number < each; ++number) {
            QImage image(12, 8, QImage::Format_RGB32);
            for (int pixel = 0; pixel < 12 * 8; ++pixel)
                image.setPixel(pixel % 12, pixel / 12,
                               qRgb(level + static_cast<int>(random.below(80)), level, level));
            image.save((scratch / folder / label / fmt::format("{}.png", number)).c_str());
        }
    }
    return scratch / folder;
}

}  // namespace espalier::test
