// Texts in the window.
#include <QPlainTextEdit>
#include <QTextBlock>

#include "tests/support/reviews.h"
#include "tests/ui/user.h"

namespace espalier::test {
namespace {

/// The word whose tint is furthest from white.
QString boldestWord(const QTextEdit& view) {
    std::pair<int, QString> boldest;
    for (const QTextLayout::FormatRange& range : view.document()->firstBlock().textFormats()) {
        if (range.format.hasProperty(QTextFormat::BackgroundBrush))
            boldest = std::max(boldest, {255 - range.format.background().color().lightness(),
                                         view.toPlainText().mid(range.start, range.length)});
    }
    return boldest.second;
}

}  // namespace

class TextViewTest : public QObject {
    Q_OBJECT
private slots:
    void wordsAreColouredAndASentenceIsTyped() {
        User user;
        user.openData(user.home.write("reviews.csv", reviewsCsv()));
        QVERIFY(user.sees("Pretrained network"));
        user.click("Not now");
        user.press("F5");
        QVERIFY(user.runBecomes(ui::RunState::Finished));
        user.goTo(ui::Tab::Results);
        QVERIFY(user.verdictArrives());
        user.turnTo("Why");
        QTRY_VERIFY_WITH_TIMEOUT(
            user.find<QTextEdit>("Words that mattered").toPlainText().contains("good, predicted as good"),
            User::kPatience);

        user.turnTo("Try it");
        QTest::keyClicks(&user.find<QPlainTextEdit>("review"), "the <b>soup</b> was superb today");
        QTRY_VERIFY_WITH_TIMEOUT(user.find<QLabel>("Prediction").text().contains("good"), User::kPatience);
        const auto& coloured = user.find<QTextEdit>("Words that mattered");
        QTRY_COMPARE_WITH_TIMEOUT(coloured.toPlainText(), "the <b>soup</b> was superb today",
                                  User::kPatience);
        QCOMPARE(boldestWord(coloured), "superb");
    }
};

}  // namespace espalier::test

ESPALIER_TEST(TextViewTest)
#include "text_view_test.moc"
