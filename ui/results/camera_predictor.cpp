#include "ui/results/camera_predictor.h"

#include <QBuffer>
#include <QThread>

#include "core/data/images/picture.h"

namespace espalier::ui {

CameraPredictor::CameraPredictor() { connect(&job_, &Job::failed, this, &CameraPredictor::failed); }

void CameraPredictor::stop() {
    job_.cancel();
    model_.reset();
}

QImage CameraPredictor::nextFrame(const OnProgress& onProgress) {
    for (;; QThread::msleep(10)) {
        onProgress(0);
        const std::scoped_lock lock(mutex_);
        if (!waiting_.isNull()) return std::exchange(waiting_, {});
    }
}

void CameraPredictor::offer(const QImage& frame, const std::shared_ptr<const Model>& model) {
    {
        const std::scoped_lock lock(mutex_);
        waiting_ = frame;
    }
    if (std::exchange(model_, model) == model) return;
    job_.start([this, model](const OnProgress& onProgress) {
        const InputSchema& input = model->schema.inputs.front();
        Samples sample{1, {{input.name, elementCount(input.shape)}}};
        const auto takeFrame = [&] {
            // As a file, so that it is resized by the one rule for all pictures.
            QBuffer file;
            nextFrame(onProgress).save(&file, "BMP");
            sample.fields.front().values = decodePicture(file.data(), input.shape).values;
        };
        takeFrame();
        predictRepeatedly(*model, sample, {}, [&](const Predictions& predicted) {
            QMetaObject::invokeMethod(this, [this, model, answer = answerOf(*model, predicted, 0)] {
                if (model == model_) emit answered(answer);
            });
            takeFrame();
            return true;
        });
        return [] {};
    });
}

}  // namespace espalier::ui
