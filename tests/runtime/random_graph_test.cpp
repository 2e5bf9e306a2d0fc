// Seeded random networks with fan-out, broadcasting and shared weights, through both checks.
#include "core/base/json.h"
#include "core/base/random.h"
#include "core/checks/checks.h"
#include "core/cpu/cpu_backend.h"
#include "tests/support/support.h"

namespace espalier::test {

using namespace checks;

namespace {

/// Every layer gives [3, 4, 4], or that with some lengths 1, so any two can be combined.
class NetworkMaker {
public:
    explicit NetworkMaker(uint64_t seed) : random_(seed) {}

    std::string row() {
        for (int64_t count = 3 + random_.below(10); count > 0; --count) addSome();
        const Json last{{"type", "add"}, {"from", {full_.back(), pick(all_), pick(all_)}}};
        return Json{
            {"layer", last}, {"inputs", {{3, 4, 4}, {3, 1, 1}, {4}}}, {"before", layers_}, {"range", {-1, 1}}}
            .dump();
    }

private:
    std::string pick(const Names& names) { return names[random_.below(std::ssize(names))]; }

    std::string add(Json layer, const Names& from, bool full = true) {
        std::string name = fmt::format("n{}", layers_.size());
        layer["name"] = name;
        layer["from"] = from;
        layers_.push_back(layer);
        all_.push_back(name);
        if (full) full_.push_back(name);
        return name;
    }

    void addShared(Json layer) {
        std::string& owner = owners_[layer["type"]];
        if (!owner.empty()) layer["share"] = owner;
        const std::string name = add(layer, {add({{"type", "tanh"}}, {pick(full_)})});
        if (owner.empty()) owner = name;
    }

    void addSome() {
        switch (random_.below(8)) {
        case 0:
            add({{"type", pick({"sigmoid", "silu", "negate", "softmax", "dropout", "gelu"})}}, {pick(full_)});
            break;
        case 1:
            add({{"type", pick({"mean", "sum"})},
                 {"axis", random_.below(3)},
                 {"keep_axes", true},
                 {"with_batch", random_.below(2) == 0}},
                {pick(full_)}, false);
            break;
        case 2:
            addShared({{"type", "conv2d"}, {"filters", 3}, {"padding", "same"}});
            break;
        case 3:
            addShared({{"type", "projection"}, {"units", 4}, {"axis", 1}});
            break;
        case 4:
            add({{"type", "permute"}, {"order", {0, 2, 1}}}, {pick(full_)});
            break;
        case 5:
            add({{"type", "slice"}, {"start", 1}, {"step", 2}},
                {add({{"type", "concat"}}, {pick(full_), pick(full_)}, false)});
            all_.erase(all_.end() - 2);
            break;
        default:
            add({{"type", pick({"add", "subtract", "multiply"})}}, {pick(all_), pick(full_)});
        }
    }

    RandomSequence random_;
    Json layers_ = Json::array();
    Names full_{"x0"}, all_{"x0", "x1", "x2"};
    std::map<std::string, std::string> owners_;
};

}  // namespace

class RandomGraphTest : public QObject {
    Q_OBJECT
private slots:
    void gradientsAndBackendsAgree() {
        for (uint64_t seed = 0; seed < 60; ++seed) {
            const std::string row = NetworkMaker(seed).row();
            const Case tested = layerCase("random", row);
            std::string fault = checkGradients(tested);
            for (const bool fuse : {true, false})
                fault += checkAgreement(tested, *makeCpuBackend(2, {.fuse = fuse}));
            QVERIFY2(fault.empty(), fmt::format("seed {}: {}\n{}", seed, fault, row).c_str());
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(RandomGraphTest)
#include "random_graph_test.moc"
