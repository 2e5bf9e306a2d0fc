// Forecasts, recordings and anomalies in the window.
#include <QLabel>
#include <QSlider>

#include "core/data/table/values/dates.h"
#include "tests/ui/user.h"

namespace espalier::test {
namespace {

void seeResults(User& user, const QString& page) {
    if (!user.runBecomes(ui::RunState::Finished)) throw std::runtime_error("the run did not finish");
    user.goTo(ui::Tab::Results);
    if (!user.verdictArrives()) throw std::runtime_error("there is no verdict");
    user.turnTo(page);
}

}  // namespace

class SeriesViewTest : public QObject {
    Q_OBJECT
private slots:
    void aSeriesIsOfferedAForecastAndContinued() {
        std::string table = "day,room,level\n";
        for (int day = 0; day < 400; ++day)
            table += fmt::format("{},{},{:.2f}\n", dateText(19'000 + day), day * day % 11,
                                 50 + 9 * std::sin(day / 4.0) + day % 3 * 0.1);
        User user;
        user.openData(user.home.write("tank.csv", table));
        user.goTo(ui::Tab::Data);
        user.spin("How far ahead", "6");
        user.click("Forecast it");
        user.waitForData();
        user.press("F5");
        seeResults(user, "Forecasts");

        auto& words = user.find<QLabel>("What the plot shows");
        QTRY_VERIFY_WITH_TIMEOUT(words.text().contains("80% band"), User::kPatience);
        const QString before = words.text();
        QTest::keyClick(&user.find<QSlider>("Starting point"), Qt::Key_PageDown);
        QTRY_COMPARE_NE(words.text(), before);
        user.click("Forecast");
        QTRY_VERIFY_WITH_TIMEOUT(user.find<QAbstractButton>("Save as CSV...").isEnabled(), User::kPatience);
        user.willChooseFile(user.home / "next.csv");
        user.click("Save as CSV...");
        const std::string saved = bytesOf(user.home / "next.csv");
        QCOMPARE(std::ranges::count(saved, '\n'), 7);
        VERIFY_SOUND(lacks(saved, {"day,prediction,low,high", dateText(19'400), dateText(19'405)}));
    }

    void thePumpsFaultsAreFoundAndBlamed() {
        User user;
        user.click("Pump");
        seeResults(user, "Scores");
        auto& chosen = user.find<QLabel>("The chosen sample");
        QTRY_VERIFY_WITH_TIMEOUT(!chosen.text().isEmpty(), User::kPatience);
        const QString first = chosen.text();
        user.click("Next strangest");
        QTRY_COMPARE_NE(chosen.text(), first);
        auto& figures = user.find<QLabel>("Figures at the limit");
        const QString before = figures.text();
        user.spin("False alarms", "20");
        QTRY_COMPARE_NE(figures.text(), before);
    }

    void theOtherExamplesBeatTheNaiveBaselines_data() {
        QTest::addColumn<QString>("example");
        QTest::addColumn<QString>("page");
        QTest::newRow("forecast") << "Sales"
                                  << "Forecasts";
        QTest::newRow("recordings") << "Gestures"
                                    << "Why";
    }

    void theOtherExamplesBeatTheNaiveBaselines() {
        QFETCH(QString, example);
        QFETCH(QString, page);
        User user;
        user.click(example);
        seeResults(user, page);
        // A verdict names the first baseline that was not beaten, and the linear one comes last.
        VERIFY_SOUND(lacks(user.find<QLabel>("Verdict").text().toStdString(), {"a linear model"}));
    }
};

}  // namespace espalier::test

ESPALIER_TEST(SeriesViewTest)
#include "series_view_test.moc"
