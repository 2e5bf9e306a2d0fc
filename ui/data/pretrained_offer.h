// Offers a pretrained start for photographs or English texts: its size, its licence, and the time that it
// will take.
#pragma once

#include <QFrame>

#include "core/pretrained/start.h"
#include "ui/common/job.h"
#include "ui/document/document.h"

class QComboBox;
class QLabel;
class QPushButton;

namespace espalier::ui {

class PretrainedOffer : public QFrame {
    Q_OBJECT

public:
    explicit PretrainedOffer(Document& document);

    /// Whatever the project has now, and even if the offer was declined.
    void bringUp();
    /// Makes it the project's network, as one edit. Its weights must be at hand.
    void use(const PretrainedStart& start);

signals:
    /// The project has, or is about to have, its network and its weights.
    void readyToTrain();

private:
    void refresh();
    /// Whether to make the offer unasked.
    bool isWelcome() const;
    void listNetworks();
    void describe();
    void accept();
    const PretrainedNetwork& chosen() const;

    Document& document_;
    std::vector<PretrainedNetwork> networks_;
    /// For a picture or a short sentence, by name, once they are measured.
    std::map<std::string, double> seconds_;
    QComboBox* choice_;
    QLabel* details_;
    QPushButton *accept_, *decline_;
    bool isDeclined_ = false, isAskedFor_ = false;
    Job timer_, downloader_;
};

}  // namespace espalier::ui
