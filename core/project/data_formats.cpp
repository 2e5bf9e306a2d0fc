#include "core/project/data_formats.h"

#include "core/tasks/task.h"

namespace espalier {
namespace {

Setting taskSetting(bool withScenes = false) {
    Names words = taskNames();
    std::erase_if(words, [&](const std::string& name) {
        return findTask(name) == &forecastTask() ||
               (!withScenes && findTask(name)->targetCells() == TargetCells::Annotations);
    });
    words.insert(words.begin(), "auto");
    return Setting::word("task", words, "What kind of target the network learns.");
}

Setting taskOfRowsSetting(bool withScenes = false) {
    Setting setting = taskSetting(withScenes);
    setting.words.push_back(reconstructionTask().name());
    setting.help += " With \"none\", every column is an input.";
    return setting;
}

Setting taskOfTableSetting() {
    Setting setting = taskOfRowsSetting();
    setting.words.insert(setting.words.end() - 1, forecastTask().name());
    return setting;
}

Setting taskOfListsSetting() {
    Setting setting = taskSetting();
    std::erase(setting.words, anomalyTask().name());
    return setting;
}

Setting scalingSetting() {
    return Setting::word(
        "scaling", {"standard", "robust", "none"},
        "\"standard\" gives numbers mean 0 and deviation 1. \"robust\" also tames outliers and marks gaps.");
}

Setting ignoreSetting() {
    return Setting::integer(
               "ignore", 255, 0, 16'777'215,
               "For masks: the value, or the index in a palette, of the pixels that do not count.")
        .orWords({"auto", "none"})
        .withDefault("auto");
}

Setting binsSetting() {
    return Setting::integer("bins", 0, 0, 128,
                            "Also gives each number as this many ramps between its quantiles, which helps "
                            "with sharp effects. \"fine\" suits a number_embedding.")
        .orWords({"auto", "fine"});
}

}  // namespace

const DataFormat& dataFormat(std::string_view kind) {
    static const std::vector<DataFormat> kKinds{
        {.type = "table",
         .settings =
             {taskOfTableSetting(), scalingSetting(), binsSetting(),
              Setting::word(
                  "target_scale", {"linear", "log", "auto"},
                  "\"log\" learns the logarithm of a positive target, which suits one with a long tail."),
              Setting::word("separator", {"auto", "comma", "semicolon", "tab", "bar", "space"},
                            "What stands between cells."),
              Setting::word("decimal", {"auto", "point", "comma"},
                            "The decimal mark, where the cells leave it in doubt."),
              Setting::word("dates", {"auto", "day_first", "month_first"},
                            "The order in 1/2/2024, where the cells leave it in doubt."),
              Setting::integer("header", 1, 1, 200,
                               "Whether a row names the columns, or the line of that row.")
                  .orWords({"auto", "yes", "no"})
                  .withDefault("auto"),
              Setting::integer("window", 0, 0, 10'000,
                               "How many rows of a series the network sees at once; 0 for one row by itself.")
                  .orWords({"auto"}),
              Setting::integer("horizon", 1, 1, 10'000,
                               "How many steps the task forecast predicts. With another task, how many rows "
                               "the target lies after the window."),
              Setting::word("subtotals", {"kept", "auto"},
                            "With \"auto\", totals between the rows are left out."),
              Setting::word("free_text", {"ignored", "auto"},
                            "With \"auto\", a column of free text that has no role is an input if it helps."),
              Setting::integer("words", 128, 2, TextInput::kMostWords,
                               "How many words of a text are read. A longer one is cut.")
                  .orWords({"auto"})
                  .withDefault("auto"),
              Setting::text("tokeniser",
                            "The pretrained network into whose pieces the longest text is cut.")},
         .hasTable = true,
         .hasColumns = true,
         .isSpreadsheet = true},
        {.type = "images",
         .settings =
             {taskSetting(true),
              Setting::word("scaling", {"standard", "none"},
                            "\"standard\" gives pixels mean 0 and deviation 1."),
              Setting::pair("size", 64, 1, 4096, "The height and width to which pictures are resized.")
                  .orWords({"auto"})
                  .withDefault("auto"),
              Setting::number("scale", 1, 0.001, 4,
                              "For masks and boxes: pictures are scaled by this, and cut into tiles of that "
                              "size. With \"fit\", each is stretched to it.")
                  .orWords({"auto", "fit"})
                  .withDefault("auto"),
              ignoreSetting(),
              Setting::word("colour", {"auto", "grey", "rgb"}, "Whether pictures have one channel or three."),
              Setting::number("cache_gb", 20, 0, 1e6,
                              "The most disk space for decoded pictures, of all data sets together.")},
         .hasTable = true,
         .hasPictures = true},
        {.type = "arrays",
         .settings = {taskOfRowsSetting(true), scalingSetting(), binsSetting(), ignoreSetting(),
                      Setting::word("channels", {"auto", "first", "last", "none"},
                                    "Which axis of an image or a signal counts its channels.")},
         .hasTable = true,
         .hasColumns = true,
         .hasPictures = true},
        {.type = "recordings",
         .settings = {taskSetting(),
                      Setting::word("scaling", {"standard", "none"},
                                    "\"standard\" gives each channel mean 0 and a deviation of about 1."),
                      Setting::text("recording",
                                    "In a long table: the column whose equal values make one recording."),
                      Setting::integer(
                          "cut", 0, 0, 100'000,
                          "Cuts a long table into samples of this many rows; 0 leaves each recording whole."),
                      Setting::integer("length", 1, 1, 100'000,
                                       "The most steps that the model takes. Longer recordings are left out.")
                          .orWords({"auto"})
                          .withDefault("auto"),
                      Setting::word("decimal", {"auto", "point", "comma"},
                                    "The decimal mark, where the cells leave it in doubt.")},
         .hasTable = true,
         .hasColumns = true,
         .hasRecordings = true},
        {.type = "sounds",
         .settings =
             {taskSetting(),
              Setting::integer("rate", 16'000, 1000, 96'000,
                               "Steps in a second. Each sound is resampled to it.")
                  .orWords({"auto"})
                  .withDefault("auto"),
              Setting::number(
                  "seconds", 1, 0.02, 30,
                  "The longest sound that the model takes. Of a longer one, it takes the loudest stretch.")
                  .orWords({"auto"})
                  .withDefault("auto"),
              Setting::text("label",
                            "A regular expression, whose first capture in a file's name is its label.")},
         .hasTable = true,
         .hasRecordings = true,
         .hasSounds = true},
        {.type = "toy",
         .settings = {Setting::word("set", {"spirals", "moons", "circles", "xor", "curve"},
                                    "The shape of the points."),
                      Setting::integer("samples", 1000, 20, 1'000'000, "How many points to make up."),
                      Setting::number("noise", 0.04, 0, 10, "The deviation of the noise on each point."),
                      scalingSetting()},
         .hasTable = true,
         .hasColumns = true,
         .isGenerated = true},
        {.type = "sparse",
         .settings = {taskOfListsSetting(),
                      Setting::integer("features", 1, 1, 100'000'000, "One more than the largest index.")
                          .orWords({"auto"})
                          .withDefault("auto")}},
        {.type = "chess",
         .settings = {Setting::number("result_share", 0.2, 0, 1,
                                      "How much of the target is the game's result; the rest is its score."),
                      Setting::integer("buckets", 1, 1, 32,
                                       "Groups by the number of pieces, for the field named bucket.")}},
        {.type = "random",
         .settings = {Setting::integer("samples", 1000, 1, 1'000'000'000, "How many samples to make up.")},
         .isGenerated = true,
         .isDeclared = true},
    };
    return findType(kKinds, kind, "kind of data");
}

}  // namespace espalier
