// What a backend keeps on the device, for all its executables.
#pragma once

#include <unordered_map>

#include "gpu/backend/machine.h"
#include "gpu/lowering/lowering.h"

namespace espalier::gpu {

/// Shares work on the host among its cores, if the cost repays that.
void inRanges(int64_t count, int64_t cost, const Backend::RangeWork& work);
/// Reads these samples one after another, on several threads.
void readSamples(const OfferedField& field, std::span<const int32_t> rows, std::byte* out);

class DeviceStore {
public:
    explicit DeviceStore(std::unique_ptr<Machine> machine);

    Machine& machine() const { return *machine_; }
    /// Goes up whenever an address changes, which makes all recordings stale.
    int generation() const { return generation_; }

    void write(const std::string& name, const Array& value);
    Array read(const std::string& name) const;
    /// Of the state, or of its 16-bit twin.
    std::byte* addressOfState(const Buffer& buffer);
    /// Goes up whenever states or their twins may have changed.
    int64_t changes() const { return changes_; }
    int64_t countChange() { return ++changes_; }

    // Executables take turns, so they share these.
    std::byte* arena(size_t bytes) { return atLeast(arena_, bytes); }
    std::byte* workspace(size_t bytes) { return atLeast(workspace_, bytes); }

    struct Source {
        OfferedField field;
        /// All its samples; null if they are not kept on the device.
        Allocation kept;
    };
    void offer(std::span<const OfferedField> fields);
    /// Null if no such field was offered.
    const Source* source(const std::string& name) const;

    Ledger ledgerOf(const Plan& plan);
    uint32_t* finishedBlocks() const { return reinterpret_cast<uint32_t*>(finishedBlocks_.get()); }
    Totals totals() const;
    void setTotals(const Totals& totals);
    int64_t refusedSteps() const;

    /// Gives each generated kernel its entry, and compiles those that are new.
    void compile(std::vector<Command>& commands);

private:
    struct Block {
        Allocation memory;
        size_t bytes = 0;
    };
    struct State {
        Shape shape;
        Block block, twin;
    };

    std::byte* atLeast(Block& block, size_t bytes);
    size_t indexOfTotal(const std::string& name);

    std::unique_ptr<Machine> machine_;
    int generation_ = 0;
    int64_t changes_ = 0;
    std::map<std::string, State> states_;
    Block arena_, workspace_;
    std::map<std::string, Source> sources_;
    Allocation refusedSteps_, finishedBlocks_, totals_;
    std::map<std::string, size_t> totalIndices_;
    /// By source.
    std::unordered_map<std::string, void*> entries_;
};

}  // namespace espalier::gpu
