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

std::vector<PublishedFile> filesOf(const PretrainedNetwork& network) {
    return network.vocabulary ? std::vector{*network.vocabulary, network.weights}
                              : std::vector{network.weights};
}

Path cachedPath(const PretrainedNetwork& network, const PublishedFile& file) {
    return pretrainedFolder(network.type) / file.name;
}

std::string addressOfFile(const PretrainedNetwork& network, const PublishedFile& file) {
    std::string host = qgetenv("HF_ENDPOINT").toStdString();
    while (host.ends_with('/')) host.pop_back();
    return fmt::format("{}/{}/resolve/{}/{}", host.empty() ? "https://huggingface.co" : host,
                       network.repository, network.revision, file.name);
}

bool hasPublishedSize(const PublishedFile& published, const Path& file) {
    std::error_code ignored;
    return std::cmp_equal(std::filesystem::file_size(file, ignored), published.bytes);
}

bool isPublished(const PublishedFile& published, std::string_view bytes) {
    return QCryptographicHash::hash(QByteArrayView(bytes), QCryptographicHash::Sha256)
               .toHex()
               .toStdString() == published.sha256;
}

// A receipt says that the file has been checked since it was last written, which would be slow at every run.

Path receiptFileOf(Path file) { return file.replace_extension(".checked"); }

std::string receiptOf(const PublishedFile& published, const Path& file) {
    return fmt::format("{} {}\n", published.sha256,
                       std::filesystem::last_write_time(file).time_since_epoch().count());
}

void writeReceipt(const PublishedFile& published, const Path& file) {
    try {
        writeFile(receiptFileOf(file), receiptOf(published, file));
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): in a read-only cache, it is checked each time.
    }
}

bool isInCache(const PretrainedNetwork& network, const PublishedFile& published) {
    const Path file = cachedPath(network, published);
    if (!hasPublishedSize(published, file)) return false;
    if (firstBytes(receiptFileOf(file), 1000) == receiptOf(published, file)) return true;
    if (!isPublished(published, readFile(file, published.bytes))) return false;
    writeReceipt(published, file);
    return true;
}

void install(const PretrainedNetwork& network, const PublishedFile& published, std::string_view bytes) {
    const Path file = cachedPath(network, published);
    makeFolder(file.parent_path());
    writeFile(file, bytes);
    writeReceipt(published, file);
}

bool adoptFile(const PretrainedNetwork& network, const PublishedFile& published, const Path& file) {
    if (!hasPublishedSize(published, file)) return false;
    const std::string bytes = readFile(file, published.bytes);
    if (!isPublished(published, bytes)) return false;
    if (!isInCache(network, published)) install(network, published, bytes);
    return true;
}

std::string wayByHand(const PretrainedNetwork& network) {
    return fmt::format(
        "If this machine is offline, get {} ({}) elsewhere, and save it as {}, making its folders.{}",
        addressOf(network), network.sizeText(), named(cachedFileOf(network)),
        network.vocabulary ? fmt::format(" Put {} beside it.", addressOfFile(network, *network.vocabulary))
                           : "");
}

/// It stops as soon as there is more than there should be.
QByteArray fetched(const std::string& address, int64_t size, const OnProgress& onProgress,
                   const std::function<Error(const std::string&)>& failure) {
    QNetworkProxyFactory::setUseSystemConfiguration(true);
    QNetworkAccessManager manager;
    QNetworkRequest request(QUrl(QString::fromStdString(address)));
    request.setTransferTimeout(60'000);
    QNetworkReply* reply = manager.get(request);
    // The loop is our own, as cancelling throws, and an exception must not pass through Qt's.
    QEventLoop loop;
    QTimer wakeUp;
    wakeUp.start(100);
    QByteArray bytes;
    while (!reply->isFinished() && bytes.size() <= size) {
        if (onProgress) onProgress(static_cast<double>(bytes.size()) / static_cast<double>(size));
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

std::string addressOf(const PretrainedNetwork& network) { return addressOfFile(network, network.weights); }

Path cachedFileOf(const PretrainedNetwork& network) { return cachedPath(network, network.weights); }

bool isDownloaded(const PretrainedNetwork& network) {
    return std::ranges::all_of(filesOf(network), std::bind_front(isInCache, std::cref(network)));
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
    for (const PublishedFile& file : filesOf(network)) {
        if (isInCache(network, file)) continue;
        const QByteArray bytes = fetched(addressOfFile(network, file), file.bytes, onProgress, failure);
        const std::string_view content(bytes.constData(), bytes.size());
        if (!isPublished(file, content))
            throw failure(bytes.size() < file.bytes ? "it was cut off"
                                                    : "what came is not the published file");
        install(network, file, content);
    }
}

bool adopt(const PretrainedNetwork& network, const Path& file) {
    if (network.vocabulary)
        adoptFile(network, *network.vocabulary, file.parent_path() / network.vocabulary->name);
    return adoptFile(network, network.weights, file);
}

}  // namespace espalier
