// What the run's weights make of some validation samples just now, in the form that suits the data.
#pragma once

#include "ui/runs/watch.h"

class QLabel;
class QStackedLayout;

namespace espalier::ui {

class LandscapePlot;
class PictureWall;
class SampleList;

class PredictionsPage : public QWidget {
    Q_OBJECT
public:
    explicit PredictionsPage(const LiveRun& run);

private:
    /// These run off the window's thread.
    std::function<void()> look(const ModelSnapshot& snapshot, const Device& device);
    std::function<void()> lookAtPictures(const ModelSnapshot& snapshot, const Rows& rows,
                                         const Device& device);
    std::function<void()> lookAtReconstructions(const ModelSnapshot& snapshot, const Rows& rows,
                                                const Device& device);

    std::function<void()> lookAtScenes(const ModelSnapshot& snapshot, const Device& device);
    /// %1 in `words` stands for the part that the samples are from.
    void present(QWidget* form, const QString& words, int64_t step, bool held);
    void say(const QString& words);

    QLabel* caption_;
    QStackedLayout* forms_;
    LandscapePlot* landscape_;
    PictureWall* wall_;
    SampleList* list_;
    Watch watch_;
};

}  // namespace espalier::ui
