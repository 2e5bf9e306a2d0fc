#include "core/data/io/foreign_formats.h"

#include <algorithm>

#include <hdf5.h>

#include "core/data/io/files.h"
#include "core/data/io/hdf5_handle.h"

namespace espalier {
namespace {

bool isKerasHdf5(const Path& path) {
    if (!isHdf5(path)) return false;
    const int64_t opened = openHdf5(path);
    if (opened < 0) return false;  // The reader of arrays will say what is wrong.
    const Hdf5Handle file(opened);
    const auto hasAttribute = [&](const char* name) { return H5Aexists(file, name) > 0; };
    const auto hasLink = [&](const char* name) { return H5Lexists(file, name, H5P_DEFAULT) > 0; };
    // A whole model, the weights of Keras 2, and those of Keras 3.
    return hasLink("model_weights") || hasAttribute("keras_version") || hasAttribute("layer_names") ||
           (hasLink("layers") && hasLink("vars"));
}

/// Programs also give the endings .xls and .mat to separated text, which is read as any other.
bool isText(std::string_view start) {
    const auto isControl = [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < 0x1a); };
    return start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") ||
           std::ranges::none_of(start, isControl);
}

bool isMarkup(std::string_view start) {
    const size_t first = start.find_first_not_of("\xef\xbb\xbf \t\r\n");
    return first != std::string_view::npos && start[first] == '<';
}

}  // namespace

void refuseForeignFormat(const Path& path) {
    const std::string ending = endingOf(path);
    const std::string start = firstBytes(path, 512);
    const bool zipped = start.starts_with("PK\3\4");
    const auto refuse = [&](std::string_view what, std::string_view wayOut) {
        throw Error("{} is {}, which is not read as data. {}", named(path), what, wayOut);
    };
    constexpr std::string_view kSaveAgain = "Open it in a spreadsheet program, and save it as .xlsx or CSV.";
    if (ending == ".parquet" || start.starts_with("PAR1\x15"))
        refuse("a Parquet file",
               R"(Convert it to CSV, as with pandas.read_parquet(FILE).to_csv("data.csv", index=False).)");
    if (ending == ".feather" || start.starts_with(std::string_view("ARROW1\0\0", 8)))
        refuse("an Arrow or Feather file",
               R"(Convert it to CSV, as with pandas.read_feather(FILE).to_csv("data.csv", index=False).)");
    const bool compound = start.starts_with("\xd0\xcf\x11\xe0");
    if (compound && ending == ".xlsx")
        refuse("a workbook with a password, or an .xls workbook under another name",
               "Open it in a spreadsheet program, and save it as .xlsx with no password, or as CSV.");
    if (ending == ".xls" ? !zipped && (!isText(start) || isMarkup(start)) : compound)
        refuse("an .xls workbook or another file of the old Office formats", kSaveAgain);
    if (zipped && ending == ".xlsb") refuse("a binary .xlsb workbook", kSaveAgain);
    if (zipped && ending == ".ods") refuse("an OpenDocument .ods workbook", kSaveAgain);
    const auto isMatlab = [&](const char* version) {
        return start.starts_with(fmt::format("MATLAB {} MAT-file", version));
    };
    if (isMatlab("5.0") || isMatlab("7.3") || (ending == ".mat" && !isText(start))) {
        refuse(
            "a MATLAB .mat file",
            isMatlab("7.3")
                ? R"(Save it as CSV with writematrix in MATLAB, or convert it in Python, where its axes are reversed: m = h5py.File(FILE); numpy.savez("data.npz", x=m["X"][:].T, y=m["y"][:].T).)"
                : R"(Save it as CSV with writematrix in MATLAB, or convert it in Python: m = scipy.io.loadmat(FILE); numpy.savez("data.npz", x=m["X"], y=m["y"]).)");
    }
    if (ending == ".keras" || isKerasHdf5(path))
        refuse(
            "a Keras model",
            R"(To use the model, convert it to ONNX in Keras with model.export("model.onnx", format="onnx"), and import that.)");
}

}  // namespace espalier
