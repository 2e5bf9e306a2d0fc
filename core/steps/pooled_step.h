// A training step whose batch is shared among a crew. It needs nothing of a backend but inputs and outputs.
#pragma once

#include "core/project/programs.h"
#include "core/steps/crew.h"
#include "core/steps/score.h"

namespace espalier {

class PooledStep {
public:
    PooledStep(Crew& crew, Backend& backend, PooledPrograms programs);

    /// The first and the end of this member's places among `count` samples. It may have none.
    Pair shareOf(int64_t count) const;
    /// The same in whole batches, since a batch's loss may not be the mean of those of its parts.
    Pair batchesOf(int64_t count, int64_t batch) const;
    /// To be run on this member's samples, with kShareInput and kClassSharesInput.
    BatchedProgram& ownPart() { return ownPart_; }
    /// Adds up what `ran` gave on each member, and returns the update with that filled in. `ran` may be null.
    Executable& pool(Executable* ran);
    /// The score over all members' samples.
    Score pool(const Score& own, const Schema& schema);

private:
    Crew& crew_;
    BatchedProgram ownPart_, update_;
    bool isDivisible_;
};

}  // namespace espalier
