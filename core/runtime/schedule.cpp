// Writes each group of nodes as a kernel, and routes new values into their states.
#include <algorithm>
#include <set>
#include <stdexcept>

#include "core/graph/composites.h"
#include "core/graph/ops.h"
#include "core/runtime/compiler.h"
#include "core/runtime/fusion.h"

namespace espalier {
namespace {

constexpr BufferId kNoBuffer = -1;

StridedCopy::Piece densePiece(const Shape& shape) {
    return {shape, 0, denseStrides(shape), 0, denseStrides(shape)};
}

KernelOp kernelOp(const op::Permute& op, const Kernel& kernel) {
    StridedCopy::Piece piece = densePiece(kernel.outputs[0].shape);
    piece.sourceStrides = permuted(denseStrides(kernel.inputs[0].shape), op.order);
    return StridedCopy{{piece}};
}

KernelOp kernelOp(const op::Slice& op, const Kernel& kernel) {
    StridedCopy::Piece piece = densePiece(kernel.outputs[0].shape);
    piece.sourceStrides = denseStrides(kernel.inputs[0].shape);
    piece.sourceOffset = op.start * piece.sourceStrides[op.axis];
    piece.sourceStrides[op.axis] *= op.step;
    return StridedCopy{{piece}};
}

KernelOp kernelOp(const op::Pad& op, const Kernel& kernel) {
    StridedCopy::Piece piece = densePiece(kernel.inputs[0].shape);
    piece.targetStrides = denseStrides(kernel.outputs[0].shape);
    piece.targetOffset = op.start * piece.targetStrides[op.axis];
    piece.targetStrides[op.axis] *= op.step;
    return StridedCopy{{piece}, true};
}

KernelOp kernelOp(const op::Concat& op, const Kernel& kernel) {
    StridedCopy move;
    int64_t start = 0;
    for (const Operand& part : kernel.inputs) {
        StridedCopy::Piece& piece = move.pieces.emplace_back(densePiece(part.shape));
        piece.targetStrides = denseStrides(kernel.outputs[0].shape);
        piece.targetOffset = start * piece.targetStrides[op.axis];
        start += part.shape[op.axis];
    }
    return move;
}

template <class Other>
KernelOp kernelOp(const Other& op, const Kernel&) {
    if constexpr (std::is_constructible_v<KernelOp, Other>) return op;
    throw std::logic_error("this operation is not a kernel");
}

/// Numbers the values of one loop and writes its instructions.
class FusedKernelWriter {
public:
    FusedKernelWriter(const Graph& graph, const std::vector<bool>& inlined, const std::vector<NodeId>& reads)
        : graph_(graph), inlined_(inlined) {
        for (const NodeId read : reads) {
            if (!uniformValue(graph[read])) inputs.push_back(read);
        }
        for (const NodeId read : inputs) values_[read] = count_++;
        for (const NodeId read : reads) {
            if (const auto value = uniformValue(graph[read])) {
                values_[read] = count_++;
                fused.immediates.push_back(*value);
            }
        }
        leaves_ = count_;
    }

    void store(NodeId id) {
        const auto* op = graph_[id].as<op::Reduce>();
        int value = valueOf(op != nullptr ? graph_[id].inputs[0] : id);
        if (value < leaves_) {
            fused.code.push_back({Function::Copy, {value, value, value}});
            value = count_++;
        }
        fused.results.push_back({value, op != nullptr ? std::optional(op->reduction) : std::nullopt});
    }

    FusedKernel fused;
    std::vector<NodeId> inputs;

private:
    bool isPendingProduct(NodeId id) const {
        const auto* op = graph_[id].as<op::Map>();
        return inlined_[id] && !values_.contains(id) && op != nullptr && op->function == Function::Multiply;
    }

    int emit(Function function, const std::vector<NodeId>& operands) {
        FusedKernel::Instruction instruction{function, {}};
        for (size_t index = 0; index < instruction.operands.size(); ++index) {
            instruction.operands[index] = valueOf(operands[std::min(index, operands.size() - 1)]);
        }
        fused.code.push_back(instruction);
        return count_++;
    }

    int compute(const Node& node) {
        const auto* op = node.as<op::Map>();
        if (op == nullptr) return valueOf(node.inputs[0]);  // Loops broadcast by themselves.
        for (const int side : {0, 1}) {
            if (op->function == Function::Add && isPendingProduct(node.inputs[side])) {
                const std::vector<NodeId>& factors = graph_[node.inputs[side]].inputs;
                return emit(Function::MultiplyAdd, {factors[0], factors[1], node.inputs[1 - side]});
            }
        }
        return emit(op->function, node.inputs);
    }

    int valueOf(NodeId id) {
        if (const auto known = values_.find(id); known != values_.end()) return known->second;
        const int value = compute(graph_[id]);
        return values_[id] = value;
    }

    const Graph& graph_;
    const std::vector<bool>& inlined_;
    std::map<NodeId, int> values_;
    int count_ = 0;
    int leaves_ = 0;
};

class Scheduler {
public:
    Scheduler(const Program& program, bool fuse, bool prepares)
        : program_(program),
          graph_(*program.graph),
          grouping_(groupNodes(program, fuse, prepares)),
          buffers_(graph_.size(), kNoBuffer),
          stored_(graph_.size()) {
        for (const NodeId root : program.roots()) stored_[storageOf(graph_, root)] = true;
        for (const Grouping::Group& group : grouping_.groups) {
            for (const NodeId read : group.reads) stored_[storageOf(graph_, read)] = true;
        }
    }

    Plan run() {
        const std::set<std::string> inPlace = assignInPlace();
        for (const Grouping::Group& group : grouping_.groups) addKernel(group);
        addStateCopies(inPlace);
        for (const auto& [name, tensor] : program_.outputs) plan_.outputs[name] = operand(tensor.id);
        for (const auto& [name, tensor] : program_.totals) plan_.totals[name] = operand(tensor.id);
        for (const auto& [name, tensor] : program_.gradients) plan_.gradients[name] = operand(tensor.id);
        if (program_.guard) plan_.guard = operand(program_.guard.id);
        keepPrepared();
        return std::move(plan_);
    }

private:
    BufferId addBuffer(Buffer buffer) {
        plan_.buffers.push_back(std::move(buffer));
        return static_cast<BufferId>(plan_.buffers.size() - 1);
    }

    BufferId stateBuffer(const std::string& name, int64_t elements) {
        if (!states_.contains(name)) {
            states_[name] = addBuffer({.kind = Buffer::Kind::State, .elements = elements, .name = name});
        }
        return states_[name];
    }

    BufferId makeBuffer(const Node& node) {
        Buffer buffer{.elements = elementCount(node.shape), .type = node.type};
        if (const auto* state = node.as<op::State>()) return stateBuffer(state->name, buffer.elements);
        if (const auto* input = node.as<op::Input>()) {
            buffer.kind = Buffer::Kind::Input;
            buffer.name = input->name;
        } else if (const auto* constant = node.as<op::Constant>()) {
            buffer.kind = Buffer::Kind::Constant;
            buffer.values = constant->values;
        }
        return addBuffer(std::move(buffer));
    }

    Operand operand(NodeId id) {
        const NodeId storage = storageOf(graph_, id);
        if (buffers_[storage] == kNoBuffer) buffers_[storage] = makeBuffer(graph_[storage]);
        Operand result{buffers_[storage], graph_[id].shape};
        if (const auto* slice = graph_[id].as<op::Slice>(); slice != nullptr && slice->isView) {
            result.strides = denseStrides(graph_[graph_[id].inputs[0]].shape);
            result.offset = slice->start * result.strides[slice->axis];
        }
        return result;
    }

    const op::State* stateIn(NodeId id) const { return graph_[storageOf(graph_, id)].as<op::State>(); }

    /// Lets an element-wise kernel of the update write straight into a state that nothing reads after it.
    std::set<std::string> assignInPlace() {
        std::map<std::string, size_t> lastRead;
        std::map<NodeId, size_t> writer;
        for (size_t index = 0; index < grouping_.groups.size(); ++index) {
            const Grouping::Group& group = grouping_.groups[index];
            for (const NodeId read : group.reads) {
                if (const op::State* state = stateIn(read)) lastRead[state->name] = index;
            }
            const auto* composite = graph_[group.members.front()].as<op::Composite>();
            const bool updates = composite != nullptr && definitionOf(composite->kind).updatesInPlace;
            for (const NodeId member : group.members) {
                if (group.phase == Phase::Update && (updates || graph_[member].as<op::Map>() != nullptr))
                    writer[member] = index;
            }
        }
        for (const NodeId root : program_.roots()) {
            if (const op::State* state = stateIn(root)) lastRead[state->name] = grouping_.groups.size();
        }
        std::set<std::string> inPlace;
        for (const auto& [name, value] : program_.assignments) {
            const NodeId id = storageOf(graph_, value.id);
            if (!writer.contains(id) || lastRead[name] > writer[id] || buffers_[id] != kNoBuffer) continue;
            buffers_[id] = stateBuffer(name, elementCount(value.shape()));
            inPlace.insert(name);
        }
        return inPlace;
    }

    void addFurtherOutputs(const op::Composite& op, const Grouping::Group& group, Kernel& kernel) {
        const bool omits = definitionOf(op.kind).omitsUnread;
        if (omits && !stored_[group.members.front()])
            plan_.buffers[kernel.outputs.front().buffer].elements = 0;
        for (const Shape& shape : op.furtherShapes) kernel.outputs.push_back({kNoBuffer, shape});
        for (const NodeId member : std::span(group.members).subspan(1))
            kernel.outputs[graph_[member].as<op::Output>()->index] = operand(member);
        for (Operand& output : kernel.outputs) {
            if (output.buffer == kNoBuffer)
                output.buffer = addBuffer({.elements = omits ? 0 : elementCount(output.shape)});
        }
    }

    /// Takes out of the arena what the preparation leaves for the other phases.
    void keepPrepared() {
        std::vector<bool> needed(plan_.buffers.size());
        for (const BufferId kept : plan_.keptBuffers()) needed[kept] = true;
        for (const Kernel& kernel : plan_.kernels) {
            for (const Operand& input : kernel.inputs)
                needed[input.buffer] = needed[input.buffer] || kernel.phase != Phase::Preparation;
        }
        for (const Kernel& kernel : plan_.kernels) {
            for (const Operand& output : kernel.outputs) {
                if (kernel.phase == Phase::Preparation && needed[output.buffer])
                    plan_.buffers[output.buffer].kind = Buffer::Kind::Prepared;
            }
        }
    }

    void addKernel(const Grouping::Group& group) {
        const NodeId first = group.members.front();
        const Node& node = graph_[first];
        Kernel kernel{.phase = group.phase, .layer = node.layer};
        if (isFusible(node)) {
            FusedKernelWriter writer(graph_, grouping_.inlined, group.reads);
            writer.fused.shape = iterationShape(graph_, first);
            for (const NodeId input : writer.inputs) kernel.inputs.push_back(operand(input));
            for (const NodeId member : group.members) {
                if (!stored_[member]) continue;
                writer.store(member);
                kernel.outputs.push_back(operand(member));
            }
            kernel.op = std::move(writer.fused);
        } else {
            for (const NodeId input : node.inputs) kernel.inputs.push_back(operand(input));
            kernel.outputs.push_back(operand(first));
            if (const auto* composite = node.as<op::Composite>())
                addFurtherOutputs(*composite, group, kernel);
            kernel.op = std::visit([&](const auto& op) { return kernelOp(op, kernel); }, node.op);
        }
        plan_.kernels.push_back(std::move(kernel));
    }

    void addCopy(BufferId source, BufferId target) {
        const Shape shape{plan_.buffers[source].elements};
        plan_.kernels.push_back(
            {StridedCopy{{densePiece(shape)}}, {{source, shape}}, {{target, shape}}, Phase::Update});
    }

    void addStateCopies(const std::set<std::string>& inPlace) {
        std::vector<std::pair<BufferId, BufferId>> copies;
        for (const auto& [name, value] : program_.assignments) {
            if (inPlace.contains(name)) continue;
            const int64_t elements = elementCount(value.shape());
            BufferId source = operand(value.id).buffer;
            if (stateIn(value.id) != nullptr) {  // Another copy may be about to overwrite it.
                const BufferId aside = addBuffer({.elements = elements});
                addCopy(source, aside);
                source = aside;
            }
            copies.emplace_back(source, stateBuffer(name, elements));
        }
        for (const auto& [source, target] : copies) addCopy(source, target);
    }

    const Program& program_;
    const Graph& graph_;
    Grouping grouping_;
    std::vector<BufferId> buffers_;
    std::vector<bool> stored_;
    std::map<std::string, BufferId> states_;
    Plan plan_;
};

}  // namespace

Plan schedule(const Program& program, bool fuse, bool prepares) {
    return Scheduler(program, fuse, prepares).run();
}

}  // namespace espalier
