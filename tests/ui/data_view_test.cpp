// The Data tab, by mouse and keys.
#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QComboBox>
#include <QHeaderView>
#include <QListWidget>
#include <QProgressBar>

#include "tests/support/data_support.h"
#include "tests/support/support.h"
#include "tests/ui/user.h"
#include "ui/data/cell_table.h"
#include "ui/data/picture_grid.h"

namespace espalier::test {
namespace {

void clickOn(QAbstractItemView& view, int row, int column = 0) {
    QTest::mouseClick(view.viewport(), Qt::LeftButton, {},
                      view.visualRect(view.model()->index(row, column)).center());
}

void pressIn(User& user, const QString& box, Qt::Key key) {
    QTest::keyClick(&user.find<QComboBox>(box), key);
    user.waitForData();
}

}  // namespace

class DataViewTest : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { ui::theme::apply(); }

    void showsCellsAndResolvesAFinding() {
        User user;
        user.openData(user.home.write("plants.csv", withColumn("<b>ward", [](int row) {
                                          return std::array{"east", "west", "north"}[row / 40];
                                      })));
        auto& cells = user.find<ui::CellTable>();
        const QAbstractItemModelTester tester(cells.model());
        QCOMPARE(cells.model()->index(45, 1).data().toString(), "west");
        VERIFY_SOUND(lacks(cells.model()
                               ->headerData(3, Qt::Horizontal, Qt::AccessibleDescriptionRole)
                               .toString()
                               .toStdString(),
                           {"width: number, input", "7 missing"}));
        QCOMPARE(user.find<QFrame>("Class balance").accessibleDescription(), "3 classes of 40");
        VERIFY_SOUND(
            lacks(user.find<QListWidget>().item(0)->text().toStdString(), {"<b>ward", "gives the target"}));

        user.click("Train");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        user.goTo(ui::Tab::Results);
        VERIFY_SOUND(lacks(user.find<QLabel>("Caution").text().toStdString(), {"too good", "<b>ward"}));

        user.goTo(ui::Tab::Data);
        QHeaderView& heading = *cells.horizontalHeader();
        QTest::mouseClick(heading.viewport(), Qt::LeftButton, {},
                          {heading.sectionViewportPosition(1) + 40, 20});
        pressIn(user, "Role", Qt::Key_End);
        QCOMPARE(toText(user.project().data.columns.at("<b>ward").at("role")), "ignored");
        user.click("Train");
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, user.find<QLabel>("Caution"));
    }

    void offersEncodingsWithAPreview() {
        User user;
        user.openData(user.home.write("oven.csv", replaced(plantsCsv(), "height",
                                                           "temp (\xb0"
                                                           "C)")));
        QVERIFY(!user.window.document().obstacle().isEmpty());
        VERIFY_SOUND(
            lacks(user.find<QComboBox>("Encoding").itemText(0).toStdString(), {"windows-1252", "temp (°C)"}));
        pressIn(user, "Encoding", Qt::Key_Down);
        QCOMPARE(user.project().data.encoding, "windows-1252");
        QVERIFY(user.window.document().obstacle().isEmpty());
        user.type("Missing cells", "NA; clay");
        user.waitForData();
        QCOMPARE(user.window.document()
                     .data()
                     .dataset->binding.schema.inputs[0]
                     .as<TableInput>()
                     .columns[2]
                     .categories,
                 (Names{"loam", "sand"}));
    }

    void trainsOnTheFileAsItIsNow() {
        User user;
        user.openData(user.home.write("plants.csv", plantsCsv()));
        const Rows before = user.window.document().data().dataset->binding.split.test;
        user.home.write("plants.csv", plantsCsv() + "21.37,5.01,clay,fern\n");
        user.click("Train");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        VERIFY_SOUND(lacks(user.news().toStdString(), {"read again"}));
        const Split now = loadCheckpoint(user.window.run().folder() / "last.h5").split;
        QCOMPARE(now.training.size() + now.validation.size() + now.test.size(), 121);
        QVERIFY(std::ranges::includes(now.test, before));
    }

    void excludesAStrayRowAndMergesLabels() {
        User user;
        user.openData(
            user.home.write("plants.csv", firstReplaced(plantsCsv(), "\n", "\n31.5,<0.05,loam,iris\n")));
        QVERIFY(!user.window.document().obstacle().isEmpty());
        auto& cells = user.find<ui::CellTable>();
        clickOn(cells, 0, 2);
        user.press("Del");
        user.waitForData();
        QVERIFY(user.project().data.exclude.at(0).starts_with("2 #"));
        QCOMPARE(cells.model()->index(0, 0).data().toString(), "left out");
        QCOMPARE(user.window.document().obstacle(), "");

        pressIn(user, "Counts as", Qt::Key_Down);
        QCOMPARE(user.window.document().data().dataset->binding.schema.target.classes,
                 (Names{"iris", "sedge"}));
        user.press("Ctrl+Z");
        user.waitForData();
        QVERIFY(user.project().data.merge.empty());
    }

    void aWindowBringsANetworkThatSuitsIt() {
        User user;
        user.openData(user.home.write("plants.csv", plantsCsv()));
        user.type("Window", "4");
        user.waitForData();
        QVERIFY(user.project().find("linear") != nullptr);
        QCOMPARE(user.window.document().obstacle(), "");
    }

    void showsPicturesAndPreviewsAugmentation() {
        User user;
        user.window.open(writePictures(user.home, "set", 20));
        user.waitForData();
        auto& grid = user.find<ui::PictureGrid>();
        const QAbstractItemModelTester tester(grid.model());
        QCOMPARE(grid.model()->rowCount(), 40);
        const int row = user.window.document().data().dataset->binding.split.training.front();
        const auto thumbnail = [&] {
            return grid.model()->index(row, 0).data(Qt::DecorationRole).value<QPixmap>().toImage();
        };
        const QImage plain = thumbnail();
        user.type("Cut out", "0.5");
        user.waitForData();
        QVERIFY(thumbnail() == plain);
        QTest::mouseClick(&user.find<QCheckBox>("Preview augmentation"), Qt::LeftButton);
        QVERIFY(thumbnail() != plain);

        pressIn(user, "Class shown", Qt::Key_End);
        QCOMPARE(grid.model()->rowCount(), 20);
        clickOn(grid, 2);
        user.click("Exclude");
        user.waitForData();
        QVERIFY(user.project().data.exclude.at(0).starts_with("light/2.png #"));
    }

    void loadingShowsProgressAndCanBeCancelled() {
        User user;
        user.window.open(user.home.write("plants.csv", plantsCsv(20'000)));
        QVERIFY(user.find<QProgressBar>("Reading progress").isVisible());
        user.click("Cancel");
        QVERIFY(!user.window.document().isLoading() && !user.window.document().data().dataset);
        user.click("Read again");
        user.waitForData();
        QCOMPARE(user.window.document().obstacle(), "");
    }

    void aToySetTrainsAtAClick() {
        User user;
        user.click("Moons");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        QCOMPARE_GT(user.window.run().epochs().back().validation.metric, 0.95);
    }
};

}  // namespace espalier::test

ESPALIER_TEST(DataViewTest)
#include "data_view_test.moc"
