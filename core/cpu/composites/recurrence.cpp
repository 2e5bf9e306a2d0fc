// An LSTM or a GRU, and its gradient. A thread takes a block of samples through all the steps, so threads
// never meet and the weights stay in cache. The products that need no step to be over take a run of steps.
#include "core/cpu/composites/catalogue.h"
#include "core/cpu/simd/composites.h"
#include "core/cpu/workspace.h"
#include "core/graph/composites.h"

namespace espalier::cpu {
namespace {

/// The operands, and the outputs of the gradient. It also reads the notes and the output's gradient.
enum RecurrentOperand : uint8_t {
    Sequence,
    InputWeight,
    HiddenWeight,
    InputBias,
    HiddenBias,
    Notes,
    OutputGradient
};

constexpr int64_t kMostBlockSamples = 48, kRowsOfARun = 192;

/// What the two directions share. The notes lie by block, step and sample: the input, and then the cell's.
class Recurrence {
public:
    size_t workspaceBytes() const { return shared_.bytes(1) + layout_.bytes(parallelFor_.parts()); }

protected:
    Recurrence(const op::Composite& op, const Request& request)
        : isLstm_(op.kind == CompositeKind::Lstm || op.kind == CompositeKind::LstmGradient),
          givesEveryStep_(op.givesEveryStep),
          samples_(request.input(Sequence)[0]),
          steps_(request.input(Sequence)[1]),
          features_(request.input(Sequence)[2]),
          gates_(request.input(HiddenWeight)[0]),
          units_(request.input(HiddenWeight)[1]),
          noteStride_(recurrenceNotes(features_, units_)),
          cell_(isLstm_ ? recurrentRoutines().lstm : recurrentRoutines().gru) {
        const int parts = request.parallelFor(divideUp(samples_, 4)).parts();
        blocks_ = roundUp(divideUp(samples_, kMostBlockSamples), parts);
        parallelFor_ = request.parallelFor(blocks_, parts);
        mostRows_ = divideUp(samples_, blocks_);
        run_ = std::min(steps_, kRowsOfARun / mostRows_);
        workspace_ = layout_.add<float>(product_.workspaceFloats);
        hidden_ = layout_.add<float>(mostRows_ * units_);
        cells_ = layout_.add<float>(mostRows_ * units_);
    }

    struct Block {
        int64_t first, rows;
        std::byte* own;
    };

    std::byte* partOf(const KernelMemory& memory, int part) const {
        return layout_.part(memory, part) + shared_.bytes(1);
    }

    /// Its state, or the gradient of that, starts as zeros.
    Block begin(const KernelMemory& memory, int part, int64_t index) const {
        const int64_t first = samples_ * index / blocks_;
        const Block block{first, samples_ * (index + 1) / blocks_ - first, partOf(memory, part)};
        std::ranges::fill(hidden_.in(block.own), 0.F);
        std::ranges::fill(cells_.in(block.own), 0.F);
        return block;
    }

    Cell cellOf(const Block& block, int64_t row, float* notes) const {
        return {units_, notes + row * noteStride_ + features_, &hidden_.in(block.own)[row * units_],
                &cells_.in(block.own)[row * units_]};
    }

    /// In a tensor of [N, steps, width].
    int64_t offsetOfStep(const Block& block, int64_t step, int64_t width) const {
        return (block.first * steps_ + step) * width;
    }

    void multiply(const Block& block, const Product& product) const {
        product_.run(product, workspace_.in(block.own).data());
    }

    bool isLstm_, givesEveryStep_;
    /// `gates_` counts all their units.
    int64_t samples_, steps_, features_, gates_, units_, noteStride_;
    int64_t blocks_, mostRows_, run_;
    CellRoutines cell_;
    ProductRoutine product_ = productRoutine();
    RowRoutines rows_ = rowRoutines();
    ParallelFor parallelFor_;
    WorkspaceLayout shared_, layout_;
    WorkspaceArray<float> inputWeights_, hiddenWeights_, workspace_, hidden_, cells_;
};

class RecurrenceForward : public Recurrence {
public:
    RecurrenceForward(const op::Composite& op, const Request& request)
        : Recurrence(op, request), wantsOutput_(request.wants(0)), keepsNotes_(request.wants(1)) {
        inputWeights_ = shared_.add<float>(product_.packedFloats(features_, gates_));
        hiddenWeights_ = shared_.add<float>(product_.packedFloats(units_, gates_));
        carried_ = layout_.add<float>(mostRows_ * gates_);
        briefNotes_ = layout_.add<float>(keepsNotes_ ? 0 : run_ * mostRows_ * noteStride_);
    }

    void operator()(const KernelMemory& memory) const {
        const Weights weights{product_.pack({memory.input<float>(InputWeight), 1, features_}, features_,
                                            gates_, inputWeights_.in(memory.workspace).data()),
                              product_.pack({memory.input<float>(HiddenWeight), 1, units_}, units_, gates_,
                                            hiddenWeights_.in(memory.workspace).data())};
        parallelFor_([&](int part, int64_t first, int64_t end) {
            for (int64_t index = first; index < end; ++index) {
                const Block block = begin(memory, part, index);
                for (int64_t step = 0; step < steps_; step += run_)
                    takeSteps(memory, weights, block, {step, std::min(steps_, step + run_)});
                if (!givesEveryStep_ && wantsOutput_)
                    std::copy_n(hidden_.in(block.own).data(), block.rows * units_,
                                memory.output<float>() + block.first * units_);
            }
        });
    }

private:
    struct Weights {
        MatrixView input, hidden;
    };

    void takeSteps(const KernelMemory& memory, const Weights& weights, const Block& block,
                   IndexRange steps) const {
        const int64_t stepStride = block.rows * noteStride_, count = steps[1] - steps[0];
        float* notes =
            keepsNotes_ ? memory.output<float>(1) + block.first * steps_ * noteStride_ + steps[0] * stepStride
                        : briefNotes_.in(block.own).data();
        for (int64_t step = 0; step < count; ++step) {
            rows_.copy({memory.input<float>(Sequence) + offsetOfStep(block, steps[0] + step, features_),
                        steps_ * features_, notes + step * stepStride, noteStride_, block.rows, features_});
        }
        multiply(block, {.left = {notes, noteStride_, 1},
                         .right = weights.input,
                         .out = notes + features_,
                         .outStride = noteStride_,
                         .rows = count * block.rows,
                         .columns = gates_,
                         .depth = features_,
                         .epilogue = {.bias = memory.input<float>(InputBias)}});
        float *const hidden = hidden_.in(block.own).data(), *const carried = carried_.in(block.own).data();
        for (int64_t step = steps[0]; step < steps[1]; ++step, notes += stepStride) {
            multiply(block, {.left = {hidden, units_, 1},
                             .right = weights.hidden,
                             .out = carried,
                             .outStride = gates_,
                             .rows = block.rows,
                             .columns = gates_,
                             .depth = units_,
                             .epilogue = {.bias = memory.input<float>(HiddenBias)}});
            for (int64_t row = 0; row < block.rows; ++row)
                cell_.forward(cellOf(block, row, notes), carried + row * gates_);
            if (givesEveryStep_ && wantsOutput_)
                rows_.copy({hidden, units_, memory.output<float>() + offsetOfStep(block, step, units_),
                            steps_ * units_, block.rows, units_});
        }
    }

    bool wantsOutput_, keepsNotes_;
    WorkspaceArray<float> carried_, briefNotes_;
};

class RecurrenceBackward : public Recurrence {
public:
    RecurrenceBackward(const op::Composite& op, const Request& request)
        : Recurrence(op, request),
          shareStride_(roundUp(gates_, 2 * kMostLanes) + kMostLanes),
          wantsSequence_(request.wants(Sequence)) {
        inputWeights_ = shared_.add<float>(wantsSequence_ ? product_.packedFloats(gates_, features_) : 0);
        hiddenWeights_ = shared_.add<float>(product_.packedFloats(gates_, units_));
        ofOwn_ = layout_.add<float>(run_ * mostRows_ * shareStride_);
        ofCarried_ = isLstm_ ? ofOwn_ : layout_.add<float>(run_ * mostRows_ * shareStride_);
        for (const RecurrentOperand operand : {InputWeight, HiddenWeight, InputBias, HiddenBias}) {
            const int64_t elements = elementCount(request.input(operand));
            if (request.wants(operand))
                sums_.push_back(
                    {operand, layout_.add<float>(elements), {request, parallelFor_.parts(), elements}});
        }
    }

    void operator()(const KernelMemory& memory) const {
        product_.pack({memory.input<float>(HiddenWeight), units_, 1}, gates_, units_,
                      hiddenWeights_.in(memory.workspace).data());
        if (wantsSequence_)
            product_.pack({memory.input<float>(InputWeight), features_, 1}, gates_, features_,
                          inputWeights_.in(memory.workspace).data());
        parallelFor_([&](int part, int64_t first, int64_t end) {
            for (const Sum& sum : sums_) std::fill_n(ownSum(memory, sum, part), sum.room.count, 0.F);
            for (int64_t index = first; index < end; ++index) {
                const Block block = begin(memory, part, index);
                for (int64_t step = steps_; step > 0; step -= run_) {
                    const IndexRange steps{std::max<int64_t>(0, step - run_), step};
                    takeSteps(memory, block, steps);
                    for (const Sum& sum : sums_)
                        addTo(ownSum(memory, sum, part), sum.operand, block, notesOf(memory, block, steps[0]),
                              (steps[1] - steps[0]) * block.rows);
                }
            }
        });
        for (const Sum& sum : sums_) {
            sum.parts.addUp(memory.output<float>(sum.operand), sum.room.in(partOf(memory, 0)).data(),
                            static_cast<int64_t>(layout_.bytes(1) / sizeof(float)));
        }
    }

private:
    /// The gradient of a weight or a bias.
    struct Sum {
        RecurrentOperand operand;
        WorkspaceArray<float> room;
        PartialSums parts;
    };

    float* ownSum(const KernelMemory& memory, const Sum& sum, int part) const {
        return part == 0 ? memory.output<float>(sum.operand) : sum.room.in(partOf(memory, part)).data();
    }

    /// Going back, they are only read.
    float* notesOf(const KernelMemory& memory, const Block& block, int64_t step) const {
        return static_cast<float*>(memory.inputs[Notes]) +
               (block.first * steps_ + step * block.rows) * noteStride_;
    }

    void takeSteps(const KernelMemory& memory, const Block& block, IndexRange steps) const {
        float* const hidden = hidden_.in(block.own).data();
        const float* const gradient = memory.input<float>(OutputGradient);
        for (int64_t step = steps[1] - 1; step >= steps[0]; --step) {
            if (givesEveryStep_) {
                rows_.add({gradient + offsetOfStep(block, step, units_), steps_ * units_, hidden, units_,
                           block.rows, units_});
            } else if (step + 1 == steps_) {
                std::copy_n(gradient + block.first * units_, block.rows * units_, hidden);
            }
            const int64_t offset = (step - steps[0]) * block.rows * shareStride_;
            float *const ofOwn = &ofOwn_.in(block.own)[offset], *const ofCarried =
                                                                    &ofCarried_.in(block.own)[offset];
            for (int64_t row = 0; row < block.rows; ++row)
                cell_.backward(cellOf(block, row, notesOf(memory, block, step)), ofOwn + row * shareStride_,
                               ofCarried + row * shareStride_);
            if (step > 0) {
                multiply(block, {{ofCarried, shareStride_, 1},
                                 product_.packedView(hiddenWeights_.in(memory.workspace).data(), gates_),
                                 hidden,
                                 units_,
                                 block.rows,
                                 units_,
                                 gates_,
                                 true});
            }
            if (wantsSequence_) {
                multiply(block, {{ofOwn, shareStride_, 1},
                                 product_.packedView(inputWeights_.in(memory.workspace).data(), gates_),
                                 memory.output<float>(Sequence) + offsetOfStep(block, step, features_),
                                 steps_ * features_,
                                 block.rows,
                                 features_,
                                 gates_});
            }
        }
    }

    void addTo(float* sum, RecurrentOperand operand, const Block& block, const float* notes,
               int64_t rows) const {
        const bool isOwn = operand == InputWeight || operand == InputBias;
        const float* const ofShare = (isOwn ? ofOwn_ : ofCarried_).in(block.own).data();
        if (operand == InputBias || operand == HiddenBias)
            return rows_.add({ofShare, shareStride_, sum, 0, rows, gates_});
        const int64_t width = isOwn ? features_ : units_;
        multiply(block, {{ofShare, 1, shareStride_},
                         {notes + (isOwn ? 0 : features_ + Cell::kHiddenBefore * units_), noteStride_, 1},
                         sum,
                         width,
                         gates_,
                         width,
                         rows,
                         true});
    }

    int64_t shareStride_;
    bool wantsSequence_;
    WorkspaceArray<float> ofOwn_, ofCarried_;
    std::vector<Sum> sums_;
};

}  // namespace

HostKernel prepareRecurrence(const op::Composite& op, const Request& request) {
    const auto asKernel = [](const auto& runner) { return HostKernel{runner, runner.workspaceBytes()}; };
    const bool isForward = op.kind == CompositeKind::Lstm || op.kind == CompositeKind::Gru;
    return isForward ? asKernel(RecurrenceForward(op, request)) : asKernel(RecurrenceBackward(op, request));
}

}  // namespace espalier::cpu
