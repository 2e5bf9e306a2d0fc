// Texts as whole jobs on the command line.
#include "core/data/text/language.h"
#include "core/data/text/near_repeats.h"
#include "tests/support/reviews.h"
#include "tests/support/shell.h"

namespace espalier::test {

class TextJobsTest : public QObject {
    Q_OBJECT
private slots:
    void eachTemplateFindsTheWordThatMatters() {
        for (const char* name : {"text", "text_transformer", "text_recurrent"}) {
            WholeJob job;
            job.write("reviews.csv", reviewsCsv());
            job.train(QString("reviews.csv --template ") + name);
            QCOMPARE_GT(job.evaluate()["accuracy"].get<double>(), 0.95);
            job.write("new.txt", "We had SUPERB bread, today\nthe wine was burnt and the soup\n");
            QVERIFY(job.column("predict run new.txt", "prediction") == (Names{"good", "bad"}));
            std::map<int, std::pair<double, std::string>> strongest;
            const Json found = job.must("explain run --rows new.txt --json").json();
            for (const Json& word : found["words"])
                strongest[word["row"]] = std::max(
                    strongest[word["row"]], {word["share"].get<double>(), word["word"].get<std::string>()});
            QCOMPARE(strongest[1].second, "SUPERB");
            QCOMPARE(strongest[2].second, "burnt");
        }
    }

    void aTextIsReadOnlyIfItHelps() {
        WholeJob job;
        std::string table = "guests,review,remark,tip\n";
        for (int row = 0; row < 600; ++row)
            table += fmt::format("{},{},{},{}\n", row % 7, row % 50 == 0 ? "" : reviewOf(row % 2 == 1, row),
                                 reviewOf(mix(1, row) % 2 == 1, 1000 + row),
                                 row % 7 + (row % 50 == 0 ? 2 : row % 2 * 4));
        job.write("tips.csv", table);
        job.train("tips.csv --task regression");
        const Json columns = Json::parse(bytesOf(job / "p.espalier"))["data"]["columns"];
        QCOMPARE(columns["review"]["role"].get<std::string>(), "input");
        QVERIFY(!columns.contains("remark"));
        // Either column alone leaves an error of 2.
        QCOMPARE_LT(job.evaluate()["rmse"].get<double>(), 0.7);
        VERIFY_SOUND(lacks(job.must("explain run").out, {"review", "guests"}));
        job.must("export run -o report.html");
    }

    void theTargetMayComeFirstInTabbedTextWithStrayQuotes() {
        WholeJob job;
        std::string table;
        for (int row = 0; row < 200; ++row)
            table += fmt::format("{}\t{}{}\n", row % 2 == 1 ? "good" : "bad", row % 40 == 7 ? "\"" : "",
                                 reviewOf(row % 2 == 1, row));
        job.write("messages.tsv", table);
        job.train("messages.tsv");
        VERIFY_SOUND(lacks(job.created.out, {"200 samples", "\"bad\" and \"good\""}));
        QCOMPARE_GT(job.evaluate()["accuracy"].get<double>(), 0.95);
    }

    void aFirstTextOfTwoLinesIsNoHeader() {
        WholeJob job;
        job.write("reviews.csv", replaced(reviewsCsv(), "mood\n", "mood\n\"two lines\nof text\",c\n"));
        VERIFY_SOUND(lacks(job.must("new reviews.csv -o q.espalier").out, {"301 samples"}));
    }

    void classFoldersOfTextFiles() {
        WholeJob job;
        for (int index = 0; index < 160; ++index)
            job.write(fmt::format("set/{}/{}.txt", index % 2 == 1 ? "good" : "bad", index),
                      reviewOf(index % 2 == 1, index) + "\r\n\r\nThank you.");
        job.train("set");
        QCOMPARE_GT(job.evaluate()["accuracy"].get<double>(), 0.95);
        job.write("later/a.txt", "The waiter\nwas kind");
        job.write("later/b.txt", "The waiter\nwas rude");
        QVERIFY(job.column("predict run later", "prediction") == (Names{"good", "bad"}));
        QVERIFY(job.column("predict run later/b.txt", "prediction") == Names{"bad"});
    }

    void subjectsAndShortQueriesAreText() {
        WholeJob job;
        job.write("mail.csv", replaced(reviewsCsv(), "review", "subject"));
        job.train("mail.csv");
        QCOMPARE_GT(job.evaluate()["accuracy"].get<double>(), 0.95);
        QCOMPARE_GT(job.evaluate()["linear"]["accuracy"].get<double>(), 0.9);
        job.write("later/a.txt", "The waiter was kind");
        QVERIFY(job.column("predict run later", "file") == Names{"a.txt"});

        std::string table = "query,mood\n";
        for (int row = 0; row < 600; ++row)
            table += fmt::format("{} {}{},{}\n", row % 2 == 1 ? "nice" : "poor", char('a' + row % 26),
                                 char('a' + row % 7), row % 2);
        job.write("queries.csv", table);
        std::filesystem::remove_all(job / "run");
        job.train("queries.csv");
        QCOMPARE_GT(job.evaluate()["accuracy"].get<double>(), 0.95);
    }

    void aLongTextIsCutAndCounted() {
        WholeJob job;
        job.write("reviews.csv", reviewsCsv());
        job.train("reviews.csv --set data.words=12");
        const std::string start = "we had the soup and we had the bread and lovely wine";
        job.write("new.txt", fmt::format("{0}\n{0} rude awful burnt\n", start));
        const Names chances = job.column("predict run new.txt", "p_good");
        QCOMPARE(chances[0], chances[1]);
        VERIFY_SOUND(lacks(job.must("predict run new.txt").error, {"only the start of 1 text", "line 2"}));
    }

    void strangeWordsAreAnAnomaly() {
        WholeJob job;
        std::string table = "message\n";
        for (int row = 0; row < 400; ++row) table += reviewOf(true, row) + '\n';
        job.write("log.csv", table);
        job.train("log.csv --task anomaly");
        job.write("new.txt", "we had the soup and the bread was lovely\nkernel panic in module seven\n");
        QVERIFY(job.column("predict run new.txt", "prediction") == (Names{"normal", "anomaly"}));
    }

    void anExportHoldsNoWordOfTheTexts() {
        WholeJob job;
        job.write("reviews.csv", reviewsCsv());
        job.train("reviews.csv");
        for (const std::string file : {"m.onnx", "m.c", "m.py", "m.safetensors", "m.h5", "m.html"}) {
            job.must(QString::fromStdString("export run --force -o " + file));
            QVERIFY2(bytesOf(job / file).find("waiter") == std::string::npos, file.c_str());
        }
    }

    void nearRepeatsAreFound() {
        const std::vector<std::string_view> texts{
            "You have won a prize! Call 08001234 now to claim it before the end of this week",
            "Are we still meeting for lunch today?",
            "",
            "you have WON a prize, call 09009876 now to claim it before the end of this week.",
            "Are we still meeting for dinner tomorrow?",
            ""};
        QVERIFY(firstNearRepeats(texts) == (Rows{0, 1, 2, 0, 4, 5}));
    }

    void englishIsToldFromItsNeighbours() {
        for (const auto& [sentence, isEnglish] : {std::pair{"How do I change the PIN of my card?", true},
                                                  {"Wie kann ich die PIN meiner Karte ändern?", false},
                                                  {"怎么修改密码", false}}) {
            TextColumn texts;
            texts.append(sentence);
            QCOMPARE(looksEnglish(texts), isEnglish);
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(TextJobsTest)
#include "text_jobs_test.moc"
