// The column that is guessed to be the target, among the headings of well-known tables.
#include "core/data/table/target_guess.h"

#include "tests/support/support.h"

namespace espalier::test {

class TargetGuessTest : public QObject {
    Q_OBJECT
private slots:
    void aTellingNameBeatsTheLastColumn() {
        // A star marks the target.
        for (const char* headings :
             {"Lot_Area,*Sale_Price,Longitude,Latitude",
              "customerID,*Churn,tenure,MonthlyCharges,TotalCharges",
              "UDI,Type,Torque [Nm],*Machine failure,TWF,RNF", "PassengerId,*Survived,Pclass,Name,Embarked",
              "carat,cut,*price,x,y,z", "x1,price,*y", "age,marital-status,*income",
              "checking_status,*class,age", "timestamp,sensor_00,*machine_status,Unnamed: 3", "a,b,*c",
              "a,*b,date", "*species,island,sex,year", "default,balance,*y",
              "cement,water,*Concrete compressive strength(MPa)"}) {
            Table table;
            size_t target = 0;
            for (QString name : QString(headings).split(',')) {
                if (name.startsWith('*')) target = table.columns.size();
                table.columns.emplace_back().name = name.remove('*').toStdString();
            }
            QVERIFY2(guessTarget(table) == target, headings);
        }
    }
};

}  // namespace espalier::test

ESPALIER_TEST(TargetGuessTest)
#include "target_guess_test.moc"
