// Seeded random edits through the editor, and seeded random networks through its layout.
#include "core/base/random.h"
#include "core/data/io/files.h"
#include "core/data/new_project.h"
#include "core/layers/catalogue.h"
#include "core/project/edits/fixes.h"
#include "core/project/edits/grouping.h"
#include "core/project/edits/settings.h"
#include "core/project/format/project_text.h"
#include "core/project/network/stock_blocks.h"
#include "core/project/templates.h"
#include "tests/support/support.h"
#include "ui/canvas/editor.h"

namespace espalier::test {
namespace {

class Monkey {
public:
    Monkey(ui::Editor& editor, int seed) : editor_(editor), random_(seed) {}

    /// Many edits are refused, which must change nothing.
    void act() {
        const std::vector<Layer>& layers = editor_.diagram().network;
        if (layers.empty()) {
            editor_.add("add", fragmentOf("input"), {});
            return;
        }
        const size_t first = below(layers.size());
        NameSet names;
        for (size_t index = first, end = std::min(layers.size(), first + 1 + below(4)); index < end; ++index)
            names.insert(layers[index].name);
        const Layer one = layers[first], other = pick(layers);
        editor_.select(below(2) == 0 ? names : NameSet{one.name});
        const auto edit = [this](const ui::Editor::Change& change) {
            return [this, change] { editor_.edit("edit", change); };
        };
        const std::vector<std::function<void()>> acts{
            [&] { editor_.add("add", fragmentOf(pick(layerCatalogue()).type), editor_.jointAtSelection()); },
            [&] {
                editor_.add("add", fragmentOf(pick(Names{"conv2d", "dense", "relu", "add"})),
                            editor_.jointAtSelection());
            },
            [&] {
                editor_.add("add", fragmentOfBlock(pick(Names{"residual", "transformer"}), stockBlocks()),
                            {one.name});
            },
            [&] {
                editor_.add("paste", parseFragment(clipboard_), editor_.jointAtSelection(), Position{32, 48});
            },
            [&] { editor_.removeSelection(); },
            [&] { editor_.moveSelection({16, -32}); },
            [&] { one.isBlock() ? editor_.open(editor_.pathTo(one.name)) : editor_.open({}); },
            [&] { fix(); },
            edit([&](const Scope& scope) { clipboard_ = formatFragment(copyOf(scope, names)); }),
            edit([&](const Scope& scope) { duplicateLayers(scope, names); }),
            edit([&](const Scope& scope) { connect(scope, {other.name, one.name}); }),
            edit([&](const Scope& scope) {
                disconnect(scope, {one.from.empty() ? "" : one.from.back(), one.name});
            }),
            edit([&](const Scope& scope) { rotateInputs(scope, one.name); }),
            edit([&](const Scope& scope) {
                renameLayer(scope, one.name, pick(Names{"a\"b", "<b>", "ü 2", "$x", "a.b", "target", "7"}));
            }),
            edit([&](const Scope& scope) { setBypass(scope, one.name, !one.bypass); }),
            edit([&](const Scope& scope) { share(scope, one); }),
            edit([&](const Scope& scope) { setOutput(scope, one.name); }),
            edit([&](const Scope& scope) { change(scope, one); }),
            edit([&](const Scope& scope) { change(scope, one); }),
            edit([&](const Scope& scope) { groupLayers(scope, names, "block" + std::to_string(below(30))); }),
            edit([&](const Scope& scope) { ungroup(scope, one.name); }),
            edit([&](const Scope& scope) { scope.diagram.layout.clear(); }),
            edit([&](const Scope& scope) {
                scope.project.training.settings["epochs"] = static_cast<int64_t>(1 + below(9));
            })};
        pick(acts)();
    }

private:
    size_t below(size_t count) { return static_cast<size_t>(random_.uniform() * static_cast<double>(count)); }

    template <class List>
    typename List::value_type pick(const List& list) {
        return list[below(list.size())];
    }

    void share(const Scope& scope, const Layer& layer) {
        Names owners{""};
        for (const Layer& other : scope.diagram.network) {
            if (other.kind() == layer.kind()) owners.push_back(other.name);
        }
        shareParameters(scope, layer.name, pick(owners));
    }

    void change(const Scope& scope, const Layer& layer) {
        const LayerDefinition definition = scope.definitionOf(layer);
        if (definition.settings.empty()) return;
        const Setting setting = pick(definition.settings);
        if (!scope.block.empty() && below(2) == 0) {
            linkSetting(scope, layer.name, setting.name);
        } else {
            const Value word = setting.words.empty() ? setting.defaultValue : Value(pick(setting.words));
            setSetting(scope, layer.name, setting.name, pick(std::vector<Value>{word, true, 0.5, 1, 2, 3}));
        }
    }

    void fix() {
        const ui::Document& document = editor_.document();
        if (document.network()->problems.empty()) return;
        const std::vector<Fix> fixes = fixesFor(pick(document.network()->problems), *document.network(),
                                                document.data().dataset->binding.schema.target);
        if (!fixes.empty())
            editor_.edit("fix", [&](const Scope& scope) {
                fixes.front().apply(Scope(scope.project, fixes.front().path));
            });
    }

    ui::Editor& editor_;
    RandomSequence random_;
    std::string clipboard_ = formatFragment({});
};

/// Chains that fork and join again, one within another. Returns its last layer.
std::string addSeriesParallel(Diagram& diagram, std::string source, RandomSequence& random, int depth) {
    const auto append = [&](const char* type, const Names& from) {
        diagram.network.push_back({"l" + std::to_string(diagram.network.size()), type, from});
        return diagram.network.back().name;
    };
    for (int link = 0; link == 0 || random.uniform() < 0.5; ++link) {
        source = append("relu", {source});
        if (depth == 0 || random.uniform() < 0.4) continue;
        const std::string main = addSeriesParallel(diagram, source, random, depth - 1);
        source = append(
            "add",
            {main, random.uniform() < 0.5 ? source : addSeriesParallel(diagram, source, random, depth - 1)});
    }
    return source;
}

/// Of legs that lie on one another, though they carry different values.
int sharedTracksIn(const ui::Drawing& drawing) {
    std::vector<std::pair<int, QRectF>> legs;
    for (const ui::Route& route : drawing.routes) {
        for (int index = 1; index < route.corners.size(); ++index)
            legs.emplace_back(
                route.source,
                QRectF(route.corners[index - 1], route.corners[index]).normalized().adjusted(-1, -1, 1, 1));
    }
    int shared = 0;
    for (const auto& [source, leg] : legs) {
        for (const auto& [otherSource, other] : legs) {
            const QRectF common = leg & other;
            shared += static_cast<int>(source < otherSource && std::max(common.width(), common.height()) > 3);
        }
    }
    return shared;
}

int crossingsIn(const ui::Drawing& drawing) {
    int crossings = 0;
    for (const ui::Route& one : drawing.routes) {
        for (const ui::Route& other : drawing.routes) {
            if (one.source == other.source || one.reader == other.reader) continue;
            const QPolygonF across = one.corners, down = other.corners;
            for (int i = 1; i < across.size(); ++i) {
                for (int j = 1; j < down.size(); ++j) {
                    const auto isBetween = [](double value, double a, double b) {
                        return (value - a) * (value - b) < 0;
                    };
                    crossings += isBetween(down[j].x(), across[i - 1].x(), across[i].x()) &&
                                         isBetween(across[i].y(), down[j - 1].y(), down[j].y())
                                     ? 1
                                     : 0;
                }
            }
        }
    }
    return crossings;
}

}  // namespace

class HistoryTest : public QObject {
    Q_OBJECT
private slots:
    void randomEditsUndoRedoAndSurviveSaving_data() {
        QTest::addColumn<int>("seed");
        for (int seed = 1; seed <= std::max(4, qEnvironmentVariableIntValue("ESPALIER_SEEDS")); ++seed)
            QTest::addRow("%d", seed) << seed;
    }

    void randomEditsUndoRedoAndSurviveSaving() {
        QFETCH(int, seed);
        const Scratch scratch;
        ui::Document document;
        ui::Editor editor(document);
        document.reset({.data = dataAt(writeStripes(scratch))}, {}, "stripes");
        QTRY_VERIFY(!document.isLoading());
        std::vector<Project> versions{document.project()};
        for (Monkey monkey(editor, seed); versions.size() <= 300;) {
            monkey.act();
            if (document.history().count() == std::ssize(versions)) versions.push_back(document.project());
            QVERIFY(document.project() == versions.back());
            const std::string text = formatProject(document.project());
            QVERIFY2(parseProject(text, {}) == document.project(), text.c_str());
        }
        for (auto version = versions.rbegin() + 1; version != versions.rend(); ++version) {
            document.history().undo();
            QVERIFY(document.project() == *version);
        }
        QVERIFY(!document.history().canUndo());
        while (document.history().canRedo()) document.history().redo();
        QVERIFY(document.project() == versions.back());

        const Path file = scratch / "edited.espalier";
        document.save(file);
        document.reset(loadProject(file), file, "edited");
        QTRY_VERIFY(!document.isLoading());
        QVERIFY(document.project() == versions.back());
    }

    void wiresNeverShareATrack() {
        RandomSequence random(4);
        Project project;
        applyTemplate(project, {schemaFor({12}), 1000}, "variational_autoencoder");
        std::vector<Diagram> diagrams{project};
        for (int round = 0; round < 60; ++round) {
            Diagram& diagram = diagrams.emplace_back(Diagram{{{"l0", "input"}}});
            for (int layer = 1; layer < 14; ++layer) {
                const auto any = [&] { return fmt::format("l{}", random.below(layer)); };
                diagram.network.push_back({fmt::format("l{}", layer), "add",
                                           random.below(2) == 0 ? Names{any()} : Names{any(), any()}});
            }
        }
        for (const Diagram& diagram : diagrams) {
            for (const ui::Flow flow : {ui::Flow::Down, ui::Flow::Across})
                QCOMPARE(sharedTracksIn(ui::Drawing(diagram, Definitions(project.blocks), flow)), 0);
        }
    }

    void theLayoutHidesNothingAndCrossesFewWires() {
        RandomSequence random(3);
        const Blocks none;
        const Definitions definitions(none);
        int wires = 0, crossings = 0;
        for (int round = 0; round < 40; ++round) {
            Diagram diagram{{{"x", "input"}}};
            addSeriesParallel(diagram, "x", random, 3);
            const ui::Drawing drawing(diagram, definitions);
            for (const ui::DrawnLayer& node : drawing.nodes) {
                QCOMPARE(drawing.nodeAt(node.box.center()), &node);
                for (const ui::Route& route : drawing.routes)
                    QCOMPARE_GE(route.distanceTo(node.box.center()), kNodeHeight / 2);
            }
            wires += static_cast<int>(drawing.routes.size());
            crossings += crossingsIn(drawing);
        }
        QCOMPARE_GT(wires, 1000);
        QCOMPARE_LT(crossings, wires / 100);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(HistoryTest)
#include "history_test.moc"
