#include "core/data/sounds/sound.h"

#include <QBuffer>
#include <QRegularExpression>
#include <algorithm>

#include <samplerate.h>
#include <sndfile.hh>

#include "core/data/io/files.h"

namespace espalier {
namespace {

/// libsndfile reads what is left of a WAV file, and tells of the loss only in its log. A recorder that
/// streams leaves a size of 2 GB or more there, and an MP3 file's length may be an estimate.
bool isCutShort(SndfileHandle& file, int64_t steps) {
    static const QRegularExpression kLoss(R"((?:data|SSND) : (\d+) \(should be (\d+)\))");
    std::array<char, 4096> log{};
    file.command(SFC_GET_LOG_INFO, log.data(), log.size());
    const QRegularExpressionMatch loss = kLoss.match(log.data());
    if (const double stated = loss.captured(1).toDouble();
        stated < 2e9 && stated > loss.captured(2).toDouble() + 64)
        return true;
    const bool isMp3 = (file.format() & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG;
    return file.frames() != SF_COUNT_MAX && steps < (isMp3 ? file.frames() / 10 * 8 : file.frames());
}

}  // namespace

bool isSoundName(const Path& path) {
    return std::ranges::count(std::array{".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff",
                                         ".m4a", ".aac", ".wma", ".amr"},
                              endingOf(path)) > 0;
}

Sound readSound(const Path& path) {
    constexpr int64_t kMostSteps = 700'000'000, kAtOnce = 1 << 14, kLowestRate = 1000, kHighestRate = 768'000;
    if (!std::filesystem::is_regular_file(path)) throw Error("it does not exist");
    SndfileHandle file(path.c_str());
    if (!file || file.error() != SF_ERR_NO_ERROR)
        throw Error("it is empty or damaged, or no WAV, FLAC, Ogg or MP3 file");
    if (file.samplerate() < kLowestRate || file.samplerate() > kHighestRate)
        throw Error("its rate of {} Hz is not between {} and {}", file.samplerate(), kLowestRate,
                    kHighestRate);
    Sound sound{.rate = file.samplerate()};
    const int64_t channels = file.channels();
    std::vector<float> frames(kAtOnce * channels);
    for (sf_count_t count = 0; (count = file.readf(frames.data(), kAtOnce)) > 0;) {
        if (std::ssize(sound.steps) > kMostSteps)
            throw Error("it has over {} steps, which is the limit", kMostSteps);
        for (auto first = frames.begin(); count-- > 0; first += channels)
            sound.steps.push_back(std::reduce(first, first + channels) / static_cast<float>(channels));
    }
    if (isCutShort(file, std::ssize(sound.steps))) throw Error("it is cut short");
    if (!std::ranges::all_of(sound.steps, [](float value) { return std::abs(value) < 1e10F; }))
        throw Error("it holds values that are no sound");
    return sound;
}

Sound resampled(Sound sound, int64_t rate) {
    if (sound.rate == rate || sound.steps.empty()) return {std::move(sound.steps), rate};
    std::vector<float> steps(divideUp(std::ssize(sound.steps) * rate, sound.rate));
    SRC_DATA work{.data_in = sound.steps.data(),
                  .data_out = steps.data(),
                  .input_frames = std::ssize(sound.steps),
                  .output_frames = std::ssize(steps),
                  .src_ratio = static_cast<double>(rate) / static_cast<double>(sound.rate)};
    if (src_simple(&work, SRC_SINC_MEDIUM_QUALITY, 1) != 0)
        throw Error("it cannot be resampled from {} to {} Hz", sound.rate, rate);
    steps.resize(work.output_frames_gen);
    return {std::move(steps), rate};
}

std::string wavBytes(const Sound& sound) {
    SF_VIRTUAL_IO calls{
        .get_filelen = [](void* buffer) -> sf_count_t { return static_cast<QBuffer*>(buffer)->size(); },
        .seek = [](sf_count_t offset, int whence, void* buffer) -> sf_count_t {
            QBuffer& bytes = *static_cast<QBuffer*>(buffer);
            bytes.seek(offset + (whence == SEEK_CUR ? bytes.pos() : whence == SEEK_END ? bytes.size() : 0));
            return bytes.pos();
        },
        .write = [](const void* from, sf_count_t count, void* buffer) -> sf_count_t {
            return static_cast<QBuffer*>(buffer)->write(static_cast<const char*>(from), count);
        },
        .tell = [](void* buffer) -> sf_count_t { return static_cast<QBuffer*>(buffer)->pos(); }};
    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    {
        SndfileHandle file(calls, &bytes, SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_PCM_16, 1,
                           static_cast<int>(sound.rate));
        file.command(SFC_SET_CLIPPING, nullptr, SF_TRUE);
        file.write(sound.steps.data(), std::ssize(sound.steps));
    }
    return bytes.data().toStdString();
}

}  // namespace espalier
