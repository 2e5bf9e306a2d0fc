// A small pretrained network with made-up weights, a local server that publishes it, and pictures for it.
#pragma once

#include <QImage>
#include <atomic>
#include <thread>

#include "tests/support/support.h"

namespace espalier::test {

/// While it lives, the catalogue has the network "tiny", and the cache and the hub are its own.
class MadeUpHub {
public:
    enum class Serves { Whole, CutOff, Altered, NotFound, Nothing };

    explicit MadeUpHub(const Scratch& home);
    MadeUpHub(const MadeUpHub&) = delete;
    MadeUpHub& operator=(const MadeUpHub&) = delete;
    ~MadeUpHub();

    /// As a published file names them.
    static NamedArrays tensors(int64_t seed = 1);
    static std::string fileOf(const NamedArrays& tensors);

    std::atomic<Serves> serves = Serves::Whole;
    std::atomic<int> requests = 0;

private:
    void serve();

    std::string bytes_;
    std::map<const char*, QByteArray> environment_;
    std::atomic<int> port_ = 0;
    std::atomic<bool> stops_ = false;
    std::thread server_;
};

/// Discs of one hue on dark ground, different for each seed.
QImage sceneOf(int hue, uint64_t seed);
/// Folders "blue", "green" and "red" of such pictures, 0.png and so on. If `isFlat`, they are blue-0.png and
/// so on.
Path writeScenes(const Scratch& scratch, const std::string& folder, int each, bool isFlat = false);

}  // namespace espalier::test
