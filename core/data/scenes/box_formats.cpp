#include "core/data/scenes/box_formats.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QXmlStreamReader>

#include "core/base/text.h"
#include "core/data/data_kind.h"
#include "core/data/io/files.h"
#include "core/data/io/lines.h"
#include "core/data/table/values/cells.h"

namespace espalier {
namespace {

constexpr std::array kEdges{&BoundingBox::left, &BoundingBox::top, &BoundingBox::right, &BoundingBox::bottom};

/// 0 unless it could be a picture's.
int64_t sideOf(double number) { return number > 0 && number < 1e9 ? std::llround(number) : 0; }

float coordinateOf(double number) { return std::abs(number) < 1e9 ? static_cast<float>(number) : NAN; }

BoundingBox boxAt(double left, double top, double width, double height) {
    return {.left = coordinateOf(left),
            .top = coordinateOf(top),
            .right = coordinateOf(left + width),
            .bottom = coordinateOf(top + height)};
}

/// One more than the limit is kept, so that the picture can be named.
void addBox(BoxRecord& record, NamedBox box) {
    if (std::ssize(record.boxes) <= kMostBoxesInAPicture) record.boxes.push_back(std::move(box));
}

QJsonObject cocoObject(std::string_view text) {
    QJsonParseError error{};
    const QJsonObject root = QJsonDocument::fromJson(QByteArrayView(text).toByteArray(), &error).object();
    if (error.error != QJsonParseError::NoError)
        throw Error("it is no sound JSON (byte {}: {})", error.offset, error.errorString().toStdString());
    if (!root["images"].isArray()) throw Error("it has no list of images, as COCO files do");
    return root;
}

/// By the first of these names that any has, whatever its letter case and its underscores.
const Column* columnNamed(const Table& table, const Names& names, size_t passedOver) {
    static const QRegularExpression kFiller("^b?box|[-_ .]");
    for (const std::string& name : names) {
        for (size_t index = 0; index < table.columns.size(); ++index) {
            if (index != passedOver && !name.empty() &&
                QString::fromStdString(table.columns[index].name).toLower().remove(kFiller).toStdString() ==
                    name)
                return &table.columns[index];
        }
    }
    return nullptr;
}

struct EdgeColumns {
    std::array<const Column*, 4> columns;
    /// The last two are the width and the height.
    bool areSizes;
};

std::optional<EdgeColumns> edgeColumnsOf(const Table& table) {
    const std::vector<Names> spellings{{"xmin", "ymin", "xmax", "ymax"},
                                       {"left", "top", "right", "bottom"},
                                       {"x0", "y0", "x1", "y1"},
                                       {"x1", "y1", "x2", "y2"},
                                       {"x", "y", "w", "h"},
                                       {"x", "y", "width", "height"},
                                       {"left", "top", "width", "height"},
                                       {"xmin", "ymin", "width", "height"}};
    for (const Names& names : spellings) {
        EdgeColumns edges{.areSizes = names[2].starts_with('w')};
        std::ranges::transform(names, edges.columns.begin(),
                               [&](const std::string& name) { return columnNamed(table, {name}, SIZE_MAX); });
        if (std::ranges::count(edges.columns, nullptr) == 0) return edges;
    }
    return std::nullopt;
}

}  // namespace

std::optional<BoxFormat> boxFormatOf(const Path& file) {
    const std::string ending = endingOf(file);
    if (ending == ".json" && beginsLike(file, R"re("(images|annotations|categories)"\s*:\s*\[)re"))
        return BoxFormat::Coco;
    if (ending == ".xml" && beginsLike(file, "<annotation[ >]")) return BoxFormat::Voc;
    if (ending == ".txt" && beginsLike(file, R"(^\s*(\z|\d+(\.0*)?([ \t,]+[-+.\deE]+){4}))"))
        return BoxFormat::Yolo;
    if ((ending == ".csv" || ending == ".tsv") &&
        beginsLike(
            file,
            R"((?i)(^|[,;\t|"])\s*(bbox|box)?[_ -]?(x[_ -]?min|x[_ -]?[01]|left|x)\s*["]?[,;\t|].*(x[_ -]?max|x[_ -]?[12]|right|w|width)\b)"))
        return BoxFormat::Table;
    return std::nullopt;
}

BoxRecord parseVoc(std::string_view text) {
    QXmlStreamReader xml(QByteArrayView(text).toByteArray());
    BoxRecord record;
    QStringList path;
    while (!xml.atEnd()) {
        xml.readNext();
        if (xml.isDTD()) throw Error("it declares a document type, which VOC files do not");
        if (xml.isEndElement()) path.removeLast();
        if (xml.isStartElement()) path << xml.name().toString().toLower();
        if (path.size() > 32) throw Error("it is nested too deeply");
        if (xml.isStartElement() && path.size() == 2 && path[1] == "object")
            addBox(record, {.box = {.left = NAN, .top = NAN, .right = NAN, .bottom = NAN}});
        if (!xml.isCharacters() || xml.isWhitespace()) continue;
        const QString where = path.mid(1).join('/');
        const std::string content = xml.text().trimmed().toString().toStdString();
        const double number = anyNumber(content).value_or(NAN);
        if (where == "filename") record.picture = content;
        if (where == "size/height" || where == "size/width")
            record.size[path.back() == "height" ? 0 : 1] = sideOf(number);
        if (where == "object/name") record.boxes.back().name += content;
        if (const qsizetype edge = QStringList{"xmin", "ymin", "xmax", "ymax"}.indexOf(path.back());
            edge >= 0 && where == "object/bndbox/" + path.back())
            record.boxes.back().box.*kEdges[edge] = coordinateOf(number);
    }
    if (xml.hasError())
        throw Error("it is no sound XML (line {}: {})", xml.lineNumber(), xml.errorString().toStdString());
    return record;
}

BoxRecord parseYolo(std::string_view text, const Names& classes) {
    BoxRecord record{.areShares = true};
    for (std::string_view line; !(line = takeWord(text, "\r\n")).empty();) {
        const std::string_view whole = line;
        Numbers numbers;
        for (std::string_view word; !(word = takeWord(line, " \t,")).empty();)
            numbers.push_back(anyNumber(word).value_or(NAN));
        if (numbers.empty()) continue;
        const auto isShare = [](double number) { return number >= -1 && number <= 2; };
        if (numbers.size() < 5 || numbers[0] != static_cast<double>(sideOf(numbers[0])) ||
            !std::all_of(numbers.begin() + 1, numbers.end(), isShare))
            throw Error("the line {} is not YOLO's class, centre, width and height, in shares of the picture",
                        inQuotes(whole));
        const auto label = static_cast<int32_t>(numbers[0]);
        BoundingBox box =
            boxAt(numbers[1] - numbers[3] / 2, numbers[2] - numbers[4] / 2, numbers[3], numbers[4]);
        // A longer line is an outline. A sixth number alone is a score.
        if (numbers.size() > 6) {
            box = boxAt(numbers[1], numbers[2], 0, 0);
            for (size_t point = 3; point + 1 < numbers.size(); point += 2) {
                const float x = coordinateOf(numbers[point]), y = coordinateOf(numbers[point + 1]);
                box = {.left = std::min(box.left, x),
                       .top = std::min(box.top, y),
                       .right = std::max(box.right, x),
                       .bottom = std::max(box.bottom, y)};
            }
        }
        box.label = label;
        addBox(record, {classes.empty()               ? std::to_string(label)
                        : label < std::ssize(classes) ? classes[label]
                                                      : "",
                        box});
    }
    return record;
}

std::vector<BoxRecord> parseCoco(std::string_view text) {
    const QJsonObject root = cocoObject(text);
    const auto idOf = [](const QJsonValue& id) { return id.toVariant().toString(); };
    std::map<QString, std::string> classes;
    for (const QJsonValue category : root["categories"].toArray())
        classes[idOf(category["id"])] = category["name"].toString().toStdString();
    std::vector<BoxRecord> records;
    std::map<QString, size_t> indices;
    for (const QJsonValue image : root["images"].toArray()) {
        if (!indices.emplace(idOf(image["id"]), records.size()).second)
            throw Error("two of its images have the id {}", inQuotes(idOf(image["id"]).toStdString()));
        records.push_back({image["file_name"].toString().toStdString(),
                           {sideOf(image["height"].toDouble()), sideOf(image["width"].toDouble())}});
    }
    for (const QJsonValue annotation : root["annotations"].toArray()) {
        // A crowd is an area in which objects were not told apart.
        if (annotation["iscrowd"].toVariant().toBool()) continue;
        const QString image = idOf(annotation["image_id"]);
        const auto [index, isNew] = indices.emplace(image, records.size());
        if (isNew) records.push_back({"image_id " + image.toStdString()});
        const QJsonArray numbers = annotation["bbox"].toArray();
        const auto number = [&](int field) {
            return numbers.size() == 4 ? numbers[field].toDouble(
                                             anyNumber(numbers[field].toString().toStdString()).value_or(NAN))
                                       : NAN;
        };
        BoundingBox box = boxAt(number(0), number(1), number(2), number(3));
        box.label = annotation["category_id"].toInt();
        addBox(records[index->second], {classes[idOf(annotation["category_id"])], box});
    }
    return records;
}

Names cocoClasses(std::string_view text) {
    Names names;
    for (const QJsonValue category : cocoObject(text).value("categories").toArray())
        names.push_back(category["name"].toString().toStdString());
    return names;
}

std::string cocoText(const std::vector<BoxRecord>& records, const Names& classes) {
    Json json{{"images", Json::array()}, {"annotations", Json::array()}, {"categories", Json::array()}};
    const auto rounded = [](double pixels) { return std::round(pixels * 100) / 100; };
    for (const std::string& name : classes)
        json["categories"].push_back({{"id", json["categories"].size() + 1}, {"name", name}});
    for (const BoxRecord& record : records) {
        const size_t image = json["images"].size() + 1;
        json["images"].push_back({{"id", image},
                                  {"file_name", record.picture},
                                  {"width", record.size[1]},
                                  {"height", record.size[0]}});
        for (const auto& [name, box] : record.boxes)
            json["annotations"].push_back(
                {{"id", json["annotations"].size() + 1},
                 {"image_id", image},
                 {"category_id", std::ranges::find(classes, name) - classes.begin() + 1},
                 {"bbox", {rounded(box.left), rounded(box.top), rounded(box.width()), rounded(box.height())}},
                 {"area", rounded(box.area())},
                 {"iscrowd", 0}});
    }
    return formatJson(json);
}

bool hasBoxColumns(const Table& table) { return edgeColumnsOf(table).has_value(); }

std::vector<BoxRecord> boxesInTable(const Table& table, size_t fileColumn, const Reading& reading) {
    const std::optional<EdgeColumns> edges = edgeColumnsOf(table);
    if (!edges) throw Error("it has no columns of corners, such as xmin, ymin, xmax and ymax");
    const Column* classes =
        reading.isOwn && !reading.spec.targets.empty()
            ? &table.columns[ColumnFinder(table).require(reading.spec.targets.front())]
            : columnNamed(table,
                          {"class", "classname", "label", "labelname", "category", "prediction", "celltype",
                           "type", "name", "object", "classid", "categoryid"},
                          fileColumn);
    // Any other column of words that repeat.
    for (const Column& column : table.columns) {
        if (classes == nullptr && &column != &table.columns[fileColumn] && column.words().size() > 1 &&
            4 * std::ssize(column.words()) < table.rows())
            classes = &column;
    }
    const std::array sides{
        columnNamed(table, {"imageheight", "imgheight", edges->areSizes ? "" : "height"}, fileColumn),
        columnNamed(table, {"imagewidth", "imgwidth", edges->areSizes ? "" : "width"}, fileColumn)};
    const auto numberIn = [](const Column* column, int32_t row) {
        return column != nullptr ? anyNumber(column->text(row)).value_or(NAN) : NAN;
    };
    std::vector<BoxRecord> records;
    std::map<std::string, size_t> indices;
    float furthest = 0;
    for (int32_t row = 0; row < table.rows(); ++row) {
        const auto [index, isNew] = indices.emplace(table.columns[fileColumn].text(row), records.size());
        if (isNew)
            records.push_back(
                {index->first, {sideOf(numberIn(sides[0], row)), sideOf(numberIn(sides[1], row))}});
        std::array<double, 4> numbers{};
        std::ranges::transform(edges->columns, numbers.begin(),
                               [&](const Column* column) { return numberIn(column, row); });
        if (std::ranges::all_of(numbers, [](double number) { return std::isnan(number); }))
            continue;  // A picture with no objects.
        const auto [left, top, third, fourth] = numbers;
        const BoundingBox box =
            boxAt(left, top, edges->areSizes ? third : third - left, edges->areSizes ? fourth : fourth - top);
        furthest = std::max({furthest, box.right, box.bottom});
        addBox(records[index->second], {classes != nullptr ? classes->text(row) : "object", box});
    }
    for (BoxRecord& record : records) record.areShares = furthest < 1.5F;
    return records;
}

}  // namespace espalier
