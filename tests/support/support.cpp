#include "tests/support/support.h"

#include <QProcess>
#include <QtEndian>
#include <fstream>

#include "core/base/random.h"
#include "core/data/io/files.h"
#include "core/project/format/project_text.h"

namespace espalier::test {

std::string errorOf(const std::function<void()>& work) {
    try {
        work();
    } catch (const Error& error) {
        return error.what();
    }
    return "no error";
}

std::string lacks(const std::string& text, const std::vector<std::string>& parts) {
    for (const std::string& part : parts) {
        if (text.find(part) == std::string::npos) return fmt::format("[{}] is not in [{}]", part, text);
    }
    return {};
}

Path Scratch::write(const std::string& name, std::string_view bytes) const {
    Path path = *this / name;
    std::filesystem::create_directories(path.parent_path());
    writeFile(path, bytes);
    return path;
}

std::string bytesOf(const Path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

std::string gzipped(std::string_view bytes) {
    QProcess gzip;
    gzip.start("gzip", {"-c"});
    gzip.write(bytes.data(), static_cast<qint64>(bytes.size()));
    gzip.closeWriteChannel();
    gzip.waitForFinished();
    return gzip.readAll().toStdString();
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    for (size_t index = text.find(from); index != std::string::npos;
         index = text.find(from, index + to.size())) {
        text.replace(index, from.size(), to);
    }
    return text;
}

std::string plantsCsv(int rows) {
    RandomSequence random(1);
    std::string text = "height,width,soil,species\n";
    for (int row = 0; row < rows; ++row) {
        const int species = row * 3 / rows;
        const double height = 20 + 10 * species + 2 * random.normal();
        const double width = 5 - species + 0.3 * random.normal();
        text += fmt::format("{:.1f},{},{},{}\n", height, row % 17 == 5 ? "NA" : fmt::format("{:.2f}", width),
                            row % 23 == 7 ? "" : std::array{"clay", "loam", "sand"}[random.below(3)],
                            std::array{"fern", "iris", "sedge"}[species]);
    }
    return text;
}

std::string idxBytes(const Shape& shape, std::string_view values) {
    std::string bytes{0, 0, 8, static_cast<char>(shape.size())};
    for (const int64_t length : shape) {
        bytes.append(4, 0);
        qToBigEndian(static_cast<uint32_t>(length), &bytes[bytes.size() - 4]);
    }
    return bytes.append(values);
}

Path writeStripes(const Scratch& scratch, int count) {
    RandomSequence random(2);
    for (const auto& [part, size] : {std::pair{"train", count}, std::pair{"t10k", count / 3}}) {
        std::string pixels;
        std::string labels;
        for (int image = 0; image < size; ++image) {
            labels += static_cast<char>(image % 3);
            for (int pixel = 0; pixel < 64; ++pixel) {
                pixels += static_cast<char>(random.below(100) + (pixel / 8 == 1 + 2 * (image % 3) ? 150 : 0));
            }
        }
        scratch.write(fmt::format("stripes/{}-images-idx3-ubyte", part), idxBytes({size, 8, 8}, pixels));
        scratch.write(fmt::format("stripes/{}-labels-idx1-ubyte", part), idxBytes({size}, labels));
    }
    return scratch / "stripes";
}

Project projectOf(const std::string& data, const std::string& layers, const std::string& training) {
    return parseProject(fmt::format(R"({{"format": "espalier-project", "version": 1, "data": {},
                                        "network": [{{"name": "x", "type": "input"}}, {}], "training": {}}})",
                                    data.empty() ? R"({"kind": "table"})" : data, layers, training),
                        {});
}

Schema schemaFor(const Shape& sample) {
    return {{{.name = "x", .shape = sample}}, TargetSchema::ofClasses({"a", "b", "c"})};
}

Score scoreOnTestSet(const Checkpoint& checkpoint, const Device& device) {
    const Dataset dataset = datasetOf(checkpoint);
    return evaluate(checkpoint.model, dataset.testSamples(), dataset.testRows(), device);
}

}  // namespace espalier::test
