// Brings a published file of weights into the user's cache. Only a file with the pinned checksum gets there.
#pragma once

#include "core/base/on_progress.h"
#include "core/pretrained/catalogue.h"

namespace espalier {

/// On huggingface.co, or on the mirror that HF_ENDPOINT names.
std::string addressOf(const PretrainedNetwork& network);
/// Where it is kept, and where a user who is offline puts it.
Path cachedFileOf(const PretrainedNetwork& network);

/// Whether that file is there, and is the published one.
bool isDownloaded(const PretrainedNetwork& network);
/// Throws unless it is, and says how to get it.
void requireDownloaded(const PretrainedNetwork& network);

/// Call it only when the user has asked. It does nothing if the file is there.
void download(const PretrainedNetwork& network, const OnProgress& onProgress);
/// Copies a file of the user's into the cache if it is the published one, and says whether it is. A
/// vocabulary beside it is copied too.
bool adopt(const PretrainedNetwork& network, const Path& file);

}  // namespace espalier
