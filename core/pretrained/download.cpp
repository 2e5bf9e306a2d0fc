#include "core/pretrained/download.h"

#include <QCoreApplication>
#include <QCryptographicHash>
#include <QEventLoop>
#include <QNetworkAccessManager>
#include <QNetworkProxyFactory>
#include <QNetworkReply>
#include <QTimer>

#include "core/data/images/cache_folder.h"
#include "core/data/io/files.h"
#include "core/data/io/writing.h"

namespace espalier {
namespace {

bool hasPublishedSize(const PretrainedNetwork& network, const Path& file) {
    std::error_code ignored;
    return std::cmp_equal(std::filesystem::file_size(file, ignored), network.bytes);
}

bool isPublished(const PretrainedNetwork& network, std::string_view bytes) {
    return QCryptographicHash::hash(QByteArrayView(bytes), QCryptographicHash::Sha256)
               .toHex()
               .toStdString() == network.sha256;
}

// A receipt says that the file has been checked since it was last written, which would be slow at every run.

Path receiptFileOf(const PretrainedNetwork& network) {
    return cachedFileOf(network).replace_extension(".checked");
}

std::string receiptOf(const PretrainedNetwork& network) {
    return fmt::format("{} {}\n", network.sha256,
                       std::filesystem::last_write_time(cachedFileOf(network)).time_since_epoch().count());
}

void writeReceipt(const PretrainedNetwork& network) {
    try {
        writeFile(receiptFileOf(network), receiptOf(network));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): in a read-only cache, it is checked each time.
    }
}

void install(const PretrainedNetwork& network, std::string_view bytes) {
    makeFolder(cachedFileOf(network).parent_path());
    writeFile(cachedFileOf(network), bytes);
    writeReceipt(network);
}

std::string wayByHand(const PretrainedNetwork& network) {
    return fmt::format(
        "If this machine is offline, get {} ({}) elsewhere, and save it as {}, making its folders.",
        addressOf(network), network.sizeText(), named(cachedFileOf(network)));
}

/// It stops as soon as there is more than there should be.
QByteArray fetched(const PretrainedNetwork& network, const OnProgress& onProgress,
                   const std::function<Error(const std::string&)>& failure) {
    QNetworkProxyFactory::setUseSystemConfiguration(true);
    QNetworkAccessManager manager;
    QNetworkRequest request(QUrl(QString::fromStdString(addressOf(network))));
    request.setTransferTimeout(60'000);
    QNetworkReply* reply = manager.get(request);
    // The loop is our own, as cancelling throws, and an exception must not pass through Qt's.
    QEventLoop loop;
    QTimer wakeUp;
    wakeUp.start(100);
    QByteArray bytes;
    while (!reply->isFinished() && bytes.size() <= network.bytes) {
        if (onProgress) onProgress(static_cast<double>(bytes.size()) / static_cast<double>(network.bytes));
        loop.processEvents(QEventLoop::WaitForMoreEvents);
        bytes += reply->readAll();
    }
    if (reply->error() == QNetworkReply::NoError) return bytes;
    const int status = reply->attribute(QNetworkRequest::HttpStatusCodeAttribute).toInt();
    throw failure(status >= 400 ? fmt::format("the server answered {}", status)
                  : reply->error() == QNetworkReply::OperationCanceledError
                      ? "the server stopped answering"
                      : reply->errorString().toStdString());
}

}  // namespace

std::string addressOf(const PretrainedNetwork& network) {
    std::string host = qgetenv("HF_ENDPOINT").toStdString();
    while (host.ends_with('/')) host.pop_back();
    return fmt::format("{}/{}/resolve/{}/model.safetensors", host.empty() ? "https://huggingface.co" : host,
                       network.repository, network.revision);
}

Path cachedFileOf(const PretrainedNetwork& network) {
    return cacheHome() / "pretrained" / network.type / "model.safetensors";
}

bool isDownloaded(const PretrainedNetwork& network) {
    const Path file = cachedFileOf(network);
    if (!hasPublishedSize(network, file)) return false;
    if (firstBytes(receiptFileOf(network), 1000) == receiptOf(network)) return true;
    if (!isPublished(network, readFile(file, network.bytes))) return false;
    writeReceipt(network);
    return true;
}

void requireDownloaded(const PretrainedNetwork& network) {
    if (isDownloaded(network)) return;
    throw Error("the weights of {} {}. Download them (espalier-cli pretrained {}). {}", network.title,
                std::filesystem::exists(cachedFileOf(network)) ? "are damaged, or are not the published ones"
                                                               : "are not on this machine",
                network.type, wayByHand(network));
}

void download(const PretrainedNetwork& network, const OnProgress& onProgress) {
    if (isDownloaded(network)) return;
    // The command line has no application of its own, which Qt's networking needs.
    int arguments = 0;
    std::optional<QCoreApplication> application;
    if (QCoreApplication::instance() == nullptr) application.emplace(arguments, nullptr);
    const auto failure = [&](const std::string& reason) {
        return Error("{} could not be downloaded ({}). {}", network.title, reason, wayByHand(network));
    };
    const QByteArray bytes = fetched(network, onProgress, failure);
    const std::string_view content(bytes.constData(), bytes.size());
    if (!isPublished(network, content))
        throw failure(bytes.size() < network.bytes ? "it was cut off"
                                                   : "what came is not the published file");
    install(network, content);
}

bool adopt(const PretrainedNetwork& network, const Path& file) {
    if (!hasPublishedSize(network, file)) return false;
    const std::string bytes = readFile(file, network.bytes);
    if (!isPublished(network, bytes)) return false;
    if (!isDownloaded(network)) install(network, bytes);
    return true;
}

}  // namespace espalier
