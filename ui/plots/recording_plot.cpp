#include "ui/plots/recording_plot.h"

#include "ui/common/wording.h"

namespace espalier::ui {

TimeFigure figureOfRecording(const Samples& samples, const InputSchema& input, int32_t row,
                             const Rows& channels) {
    const Field& field = samples.field(input.name);
    std::vector<float> values(field.width);
    field.read(row, values);
    const int32_t length =
        std::get<Field::Indices>(samples.field(SequenceInput::lengthFeed(input)).values)[row];
    TimeFigure figure{.across = QObject::tr("Step")};
    for (const int32_t index : channels) {
        const ColumnSchema& channel = input.as<SequenceInput>().channels[index];
        figure.lanes << text(channel.name);
        std::vector<QPointF>& points = figure.traces.emplace_back().points;
        // Three deviations reach the next lane.
        for (int64_t step = 0; step < length; ++step)
            points.emplace_back(step + 1,
                                (values[step * input.shape[1] + index] - channel.origin) * channel.scale / 3 -
                                    static_cast<double>(figure.lanes.size()));
    }
    return figure;
}

}  // namespace espalier::ui
