// What a backend keeps on the device, for all its executables.
#pragma once

#include <unordered_map>

#include "gpu/backend/machine.h"
#include "gpu/lowering/lowering.h"

namespace espalier::gpu {

class DeviceStore {
public:
    explicit DeviceStore(std::unique_ptr<Machine> machine);

    Machine& machine() const { return *machine_; }
    /// Goes up whenever an address changes, which makes all recordings stale.
    int generation() const { return generation_; }

    void write(const std::string& name, const Array& value);
    Array read(const std::string& name) const;
    std::byte* addressOfState(const Buffer& buffer) const;

    // Executables take turns, so they share these.
    std::byte* arena(size_t bytes) { return atLeast(arena_, bytes); }
    std::byte* workspace(size_t bytes) { return atLeast(workspace_, bytes); }

    void keep(std::span<const KeptField> fields);
    /// With its values on the device; null if it is not kept.
    const KeptField* kept(const std::string& name) const;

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
        Block block;
    };
    struct Kept {
        KeptField field;
        Allocation memory;
    };

    std::byte* atLeast(Block& block, size_t bytes);
    size_t indexOfTotal(const std::string& name);

    std::unique_ptr<Machine> machine_;
    int generation_ = 0;
    std::map<std::string, State> states_;
    Block arena_, workspace_;
    std::map<std::string, Kept> kept_;
    Allocation refusedSteps_, finishedBlocks_, totals_;
    std::map<std::string, size_t> totalIndices_;
    /// By source.
    std::unordered_map<std::string, void*> entries_;
};

}  // namespace espalier::gpu
