#include "tests/support/made_up_hub.h"

#include <QCryptographicHash>
#include <QPainter>
#include <QTcpServer>
#include <QTcpSocket>

#include "core/base/random.h"
#include "core/model/safetensors.h"

namespace espalier::test {
namespace {

constexpr const char* kTinyNetwork = R"({
  "title": "Tiny", "licence": "CC0.", "repository": "made/up", "revision": "abc", "bytes": BYTES, "sha256": "CHECKSUM",
  "size": 32, "unused": ["classifier"], "tensors": {"wide_weight": {"from": ["wide_kernel"]}},
  "blocks": {"down": {"network": [
    {"name": "in", "type": "input"},
    {"name": "conv", "type": "conv2d", "filters": 64, "stride": 2, "padding": 1, "bias": false},
    {"name": "bn", "type": "batch_norm", "frozen": true},
    {"name": "act", "type": "hard_swish"}]}},
  "network": [
    {"name": "x", "type": "input"},
    {"name": "stem", "type": "conv2d", "filters": 16, "stride": 2, "padding": 1, "bias": false},
    {"name": "stage_1", "type": "block", "block": "down"},
    {"name": "wide", "type": "conv2d", "filters": 512, "stride": 2, "padding": 1, "bias": false},
    {"name": "act", "type": "relu"},
    {"name": "features", "type": "global_avg_pool2d"}]})";

}  // namespace

NamedArrays MadeUpHub::tensors(int64_t seed) {
    NamedArrays all;
    const auto add = [&](const std::string& name, const Shape& shape, Initializer initializer) {
        all[name] = initialValue(name, {.shape = shape, .initializer = initializer}, seed);
    };
    add("stem.weight", {16, 3, 3, 3}, {Initializer::Kind::Normal, 0.3});
    add("stage.1.conv.weight", {64, 16, 3, 3}, {Initializer::Kind::Normal, 0.1});
    for (const std::string part : {"weight", "running_var"}) add("stage.1.bn." + part, {64}, {.value = 1.5});
    for (const std::string part : {"bias", "running_mean"})
        add("stage.1.bn." + part, {64}, {Initializer::Kind::Normal, 0.1});
    add("wide.kernel", {512, 64, 3, 3}, {Initializer::Kind::Normal, 0.05});
    add("classifier.weight", {10, 512}, {});
    return all;
}

std::string MadeUpHub::fileOf(const NamedArrays& tensors) {
    return safetensorsBytes({tensors}, Precision::F32);
}

MadeUpHub::MadeUpHub(const Scratch& home) : bytes_(fileOf(tensors())), server_([this] { serve(); }) {
    while (port_ == 0) std::this_thread::yield();
    const std::string checksum =
        QCryptographicHash::hash(QByteArrayView(bytes_), QCryptographicHash::Sha256).toHex().toStdString();
    std::filesystem::create_directories(home / ".local/espalier/pretrained");
    home.write(".local/espalier/pretrained/tiny.json", replaced(replaced(kTinyNetwork, "CHECKSUM", checksum),
                                                                "BYTES", std::to_string(bytes_.size())));
    for (const auto& [name, value] : {std::pair{"XDG_DATA_HOME", (home / ".local").string()},
                                      {"XDG_CACHE_HOME", (home / ".cache").string()},
                                      {"HF_ENDPOINT", fmt::format("http://127.0.0.1:{}", port_.load())},
                                      {"no_proxy", "127.0.0.1"}}) {
        environment_[name] = qgetenv(name);
        qputenv(name, value.c_str());
    }
}

MadeUpHub::~MadeUpHub() {
    stops_ = true;
    server_.join();
    for (const auto& [name, value] : environment_) value.isNull() ? qunsetenv(name) : qputenv(name, value);
}

void MadeUpHub::serve() {
    QTcpServer server;
    server.listen(QHostAddress::LocalHost);
    port_ = server.serverPort();
    while (!stops_) {
        if (!server.waitForNewConnection(20)) continue;
        QTcpSocket& socket = *server.nextPendingConnection();
        socket.waitForReadyRead(2000);
        const QByteArray request = socket.readAll();
        if (request.isEmpty()) continue;  // Qt may open a spare connection.
        const bool isKnown = request.startsWith("GET /made/up/resolve/abc/model.safetensors ");
        ++requests;
        if (serves == Serves::Nothing) continue;
        std::string body = serves == Serves::CutOff ? bytes_.substr(0, bytes_.size() / 2) : bytes_;
        if (serves == Serves::Altered) ++body[body.size() / 2];
        socket.write(QByteArray::fromStdString(isKnown && serves != Serves::NotFound
                                                   ? "HTTP/1.0 200 OK\r\n\r\n" + body
                                                   : "HTTP/1.0 404 Not Found\r\n\r\n"));
        while (socket.bytesToWrite() > 0 && socket.waitForBytesWritten()) {
        }
        socket.close();
    }
}

QImage sceneOf(int hue, uint64_t seed) {
    RandomSequence random(mix(hue, seed));
    const auto below = [&](int limit) { return static_cast<int>(random.below(limit)); };
    QImage image(48, 40, QImage::Format_RGB32);
    image.fill(QColor::fromHsv(0, 0, 30 + below(40)));
    QPainter painter(&image);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    for (int disc = 0; disc < 5; ++disc) {
        const std::array draws{below(40), below(100), below(100), below(48), below(40), 4 + below(8)};
        painter.setBrush(QColor::fromHsv(hue + draws[0], 155 + draws[1], 155 + draws[2]));
        painter.drawEllipse(QPoint(draws[3], draws[4]), draws[5], draws[5]);
    }
    return image;
}

Path writeScenes(const Scratch& scratch, const std::string& folder, int each, bool isFlat) {
    for (const auto& [label, hue] : {std::pair{"red", 0}, {"green", 100}, {"blue", 210}}) {
        for (int number = 0; number < each; ++number) {
            const Path file =
                scratch / fmt::format("{}/{}{}{}.png", folder, label, isFlat ? '-' : '/', number);
            std::filesystem::create_directories(file.parent_path());
            sceneOf(hue, hashBytes(folder) + number).save(file.c_str());
        }
    }
    return scratch / folder;
}

}  // namespace espalier::test
