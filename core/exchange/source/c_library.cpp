// The C export in a zip that the Arduino IDE installs, and that is a CMake folder once it is unpacked.
#include <QTemporaryDir>

#include "core/data/io/zip_archive.h"
#include "core/exchange/export.h"
#include "core/exchange/source/spelling.h"
#include "core/exchange/usage.h"

namespace espalier {
namespace {

std::string indented(const std::string& lines) {
    return ("    " + QString::fromStdString(lines).trimmed().replace("\n", "\n    ") + '\n').toStdString();
}

}  // namespace

Encoded encodeCLibrary(const ExportRequest& request, const std::string& stem) {
    const std::string name = identifierOf(stem);
    Encoded encoded = encodeC(request, name);
    const std::string predicting = indented(predictionInC(request.model, name));
    const char* shown = request.model.schema.target.classes.empty() ? "output[0]" : "name";
    const std::map<std::string, std::string> files{
        {"src/" + name + ".c", encoded.bytes},
        {"src/" + name + ".h", std::exchange(encoded.companion, {})},
        {"library.properties",
         fmt::format("name={0}\nversion=1.0.0\nauthor=\nmaintainer=\nsentence=A trained network, written by "
                     "Espalier.\nparagraph=\n"
                     "category=Data Processing\nurl=\narchitectures=*\nincludes={0}.h\n",
                     name)},
        {"examples/predict/predict.ino", fmt::format(R"(#include <{0}.h>

void setup() {{
    Serial.begin(115200);
    while (!Serial) {{}}
    Serial.println({0}_self_test() ? "The self-test passes." : "The self-test FAILS.");
}}

void loop() {{
{1}    Serial.println({2});
    delay(1000);
}}
)",
                                                     name, predicting, shown)},
        {"extras/predict.c",
         fmt::format(R"(#include <stdio.h>

#include "{0}.h"

int main(void) {{
    if (!{0}_self_test()) return 1;
{1}    printf("The self-test passes. For an empty sample it gives {2}.\n", {3});
    return 0;
}}
)",
                     name, predicting, request.model.schema.target.classes.empty() ? "%g" : "%s", shown)},
        {"CMakeLists.txt", fmt::format(R"(# In your own project: add_subdirectory({0}), and link {0}_model.
cmake_minimum_required(VERSION 3.13)
project({0} C)

add_library({0}_model STATIC src/{0}.c)
target_compile_features({0}_model PRIVATE c_std_99)
target_include_directories({0}_model PUBLIC src)
if(NOT MSVC)
  target_link_libraries({0}_model PUBLIC m)
endif()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  add_executable(predict extras/predict.c)
  target_link_libraries(predict {0}_model)
  enable_testing()
  add_test(NAME self_test COMMAND predict)
endif()
)",
                                       name)}};
    const QTemporaryDir aside;
    if (!aside.isValid())
        throw Error("it cannot be put together in the temporary folder: {}.",
                    aside.errorString().toStdString());
    const Path folder = aside.path().toStdString();
    std::map<Path, Path> entries;
    for (const auto& [file, text] : files) {
        const Path copy = folder / std::to_string(entries.size());
        writeFile(entries[Path(name) / file] = copy, text);
    }
    PendingFile zip(folder / "library.zip");
    writeZip(zip, entries);
    encoded.bytes = readFile(folder / "library.zip", INT32_MAX);
    return encoded;
}

}  // namespace espalier
