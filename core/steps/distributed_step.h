// A training step whose batch is shared among ranks. It needs nothing of a backend but inputs and outputs.
#pragma once

#include "core/project/network/programs.h"
#include "core/steps/communicator.h"
#include "core/steps/score.h"

namespace espalier {

class DistributedStep {
public:
    DistributedStep(Communicator& communicator, Backend& backend, DistributedPrograms programs);

    /// The first and the end of this rank's positions among `count` samples. It may have none.
    IndexRange shareOf(int64_t count) const;
    /// The same in whole batches, since a batch's loss may not be the mean of those of its parts.
    IndexRange batchesOf(int64_t count, int64_t batch) const;
    /// To be run on this rank's samples, with kShareInput and kClassSharesInput.
    BatchedProgram& ownPart() { return ownPart_; }
    /// Adds up what `ran` gave on each rank, and returns the update with that filled in. `ran` may be null.
    Executable& allReduce(Executable* ran);
    /// The totals of `program`, added up over all ranks.
    Totals allReduce(const Totals& own, const Program& program);

private:
    Communicator& communicator_;
    BatchedProgram ownPart_, update_;
    bool isDivisible_;
    /// This rank's part of the sums, kept so that a step allocates nothing.
    Array own_;
};

}  // namespace espalier
