#include "core/exchange/source/torch_module.h"

#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "core/base/text.h"
#include "core/exchange/source/spelling.h"
#include "core/exchange/source/torch_layers.h"
#include "core/exchange/source/torch_operations.h"
#include "core/graph/ops.h"
#include "core/layers/catalogue.h"
#include "core/project/network/expansion.h"
#include "core/project/network/lowering.h"
#include "core/project/network/outputs.h"

namespace espalier {
namespace {

constexpr const char* kOwnWords = "self torch nn F math np batch device sum_rows len";
constexpr const char* kModuleWords =
    "T_destination add_module apply bfloat16 buffers call_super_init children compile cpu cuda double "
    "dump_patches eval extra_repr float forward get_buffer "
    "get_extra_state get_parameter get_submodule half ipu load_state_dict modules mtia named_buffers "
    "named_children named_modules named_parameters outputs parameters "
    "register_backward_hook register_forward_hook register_forward_pre_hook register_full_backward_hook "
    "register_full_backward_pre_hook register_load_state_dict_post_hook register_load_state_dict_pre_hook "
    "register_state_dict_post_hook register_state_dict_pre_hook "
    "register_buffer register_module register_parameter requires_grad_ set_extra_state set_submodule "
    "share_memory state_dict to to_empty train training type xpu zero_grad";

class ModuleWriter {
public:
    explicit ModuleWriter(const Model& model)
        : network_(lowerNetwork(model.project, model.schema, Mode::Inference)),
          graph_(*network_.program.graph),
          results_(outputsOf(model.schema)) {
        for (const ModelOutput& output : results_)
            resultNodes_.push_back(tensorOf(output, network_, model.schema).id);
        output_ = std::ranges::max(resultNodes_);
        readers_.resize(graph_.size());
        values_.resize(graph_.size());
        for (const InputSchema& input : model.schema.inputs)
            addArguments(input, model.schema.inputs.size() == 1);
        for (const NetworkCopy& copy : network_.copies) findLayers(copy.layers, memberPrefix(copy.member));
    }

    TorchModule run() {
        for (const NodeId id : resultNodes_) ++readers_[id];
        for (NodeId id = output_; id >= 0; --id) {
            for (const NodeId source : readers_[id] > 0 ? sourcesOf(id) : std::vector<NodeId>())
                readers_[source] += whole_.contains(id) ? 2 : 1;
        }
        for (const auto& [id, whole] : whole_) {
            if (readers_[id] > 0 && !whole.layer.module.empty() && !modules_.contains(whole.owner))
                addModule(whole);
        }
        std::string statements;
        for (NodeId id = 0; id <= output_; ++id) {
            if (readers_[id] == 0) continue;
            Expression& value = values_[id] =
                at("layer " + inQuotes(nameOf(id)), [&] { return expressionOf(id); });
            constexpr size_t kLongestInline = 60;
            const bool isLeaf = graph_[id].inputs.empty() && value.text.size() < kLongestInline;
            if (id == output_ || isLeaf ||
                (readers_[id] == 1 && !outputs_.contains(id) && value.text.size() < kLongestInline))
                continue;
            const std::string variable =
                variables_.claim(outputs_.contains(id) ? outputs_[id] : nameOf(id) + "_part");
            statements += fmt::format("        {} = {}\n", variable, value.text);
            value = {variable};
        }
        statements += returnStatement();
        const std::string& first = result_.arguments.front();
        if (statements.find("device=device") != std::string::npos)
            statements.insert(0, fmt::format("        device = {}.device\n", first));
        if (statements.find("batch") != std::string::npos)
            statements.insert(0, fmt::format("        batch = len({})\n", first));
        result_.forward = statements;
        if (results_.size() > 1)
            result_.outputs =
                std::exchange(result_.forward, fmt::format("        return self.outputs({})[{}]\n",
                                                           fmt::join(result_.arguments, ", "),
                                                           pythonText(results_.front().port)));
        return std::move(result_);
    }

private:
    struct Whole {
        TorchLayer layer;
        /// With its member's prefix.
        std::string owner;
        std::vector<NodeId> inputs;
    };

    std::string returnStatement() const {
        std::string entries;
        for (size_t index = 0; index < results_.size(); ++index) {
            const TargetSchema& target = *results_[index].target;
            const Expression& learnt = values_[resultNodes_[index]];
            const std::string value = results_[index].needsDoubles() ? unscaled(learnt, target) : learnt.text;
            if (results_.size() == 1) return fmt::format("        return {}\n", value);
            entries += fmt::format("            {}: {},  # {}\n", pythonText(results_[index].port), value,
                                   capitalised(results_[index].help));
        }
        return fmt::format("        return {{\n{}        }}\n", entries);
    }

    /// Finishes in doubles what prediction() leaves as the network learns it.
    static std::string unscaled(const Expression& learnt, const TargetSchema& target) {
        const auto each = [&](double ColumnSchema::* member) {
            Names values;
            for (const ColumnSchema& column : target.columns)
                values.push_back(fmt::format("{}", column.*member));
            return fmt::format("torch.tensor([{}], dtype=torch.float64, device=device)",
                               fmt::join(values, ", "));
        };
        return fmt::format("{}.double() * {} + {}", learnt.atom(), each(&ColumnSchema::scale),
                           each(&ColumnSchema::origin));
    }

    std::string nameOf(NodeId id) const {
        return graph_[id].layer == kNoLayer ? "output" : network_.expanded[graph_[id].layer].name;
    }

    void addArguments(const InputSchema& input, bool isAlone) {
        const auto add = [&](const std::string& name) {
            return result_.arguments.emplace_back(variables_.claim(name));
        };
        const std::vector<InputPort> ports = input.ports();
        // All columns of numbers are one argument, and all of categories another.
        const std::string numbers =
            ports.front().column != nullptr && !input.traits().isAllText ? add("numbers") : "";
        const std::string codes = input.needs(InputPort::Conversion::LookUp) ? add("codes") : "";
        int categories = 0;
        for (const InputPort& port : ports) {
            if (port.conversion == InputPort::Conversion::LookUp) {
                feeds_[port.feed] = fmt::format("{}[..., {}]", codes, categories++);
            } else if (port.conversion == InputPort::Conversion::SubtractOrigin) {
                feeds_[port.feed] = numbers;
            } else if (&port != ports.data() || port.isOfText()) {
                feeds_[port.feed] = add(port.name);
            } else {
                feeds_[port.feed] = add(!isAlone                ? input.name
                                        : port.name == "values" ? "samples"
                                                                : port.name);
            }
        }
    }

    void findLayers(const std::vector<LoweredLayer>& layers, const std::string& prefix) {
        for (const int index : network_.wiring.order) {
            const Layer& layer = network_.expanded[index];
            const Tensor output = layers[index].output;
            if (output.id > output_ || output.node().layer != index ||
                !outputs_.emplace(output.id, prefix + layer.name).second)
                continue;
            std::vector<NodeId> inputs;
            for (const int source : network_.wiring.sources[index])
                inputs.push_back(layers[source].output.id);
            // PyTorch's modules would not heed a mask.
            const bool isMasked =
                std::ranges::any_of(inputs, [&](NodeId input) { return network_.masks.contains(input); });
            if (passesThrough(layer) || inputs.empty() || output.rank() == 0 || isMasked) continue;
            const SettingValues values = network_.settingsOf(index);
            const auto known =
                torchLayerOf(layer.type, {layerDefinition(layer.type).settings, values},
                             withoutBatch(graph_[inputs[0]].shape), withoutBatch(output.shape()));
            // Members may share a frozen layer.
            const std::string& owner = network_.ownerOf(index).name;
            const auto state = network_.program.states.lower_bound(prefix + owner + '.');
            const bool hasOwn =
                state != network_.program.states.end() && state->first.starts_with(prefix + owner + '.');
            if (known) whole_[output.id] = {*known, hasOwn ? prefix + owner : owner, inputs};
        }
    }

    std::vector<NodeId> sourcesOf(NodeId id) const {
        if (whole_.contains(id)) return whole_.at(id).inputs;
        return graph_.expands(id, kKeptInTorch) ? std::vector{graph_[id].expansion} : graph_[id].inputs;
    }

    void addModule(const Whole& whole) {
        const std::string attribute = attributes_.claim(whole.owner);
        modules_[whole.owner] = {attribute, whole.layer.module};
        result_.setUp += fmt::format("        self.{} = {}\n", attribute, whole.layer.module);
        for (const auto& [name, spec] : network_.program.states) {
            if (name.starts_with(whole.owner + '.') &&
                whole.owner.ends_with(network_.ownerOf(spec.layer).name))
                result_.keys[name] = attribute + name.substr(whole.owner.size());
        }
    }

    Expression expressionOf(NodeId id) {
        const Node& node = graph_[id];
        if (const auto found = whole_.find(id); found != whole_.end()) {
            const auto& [layer, owner, inputs] = found->second;
            // A layer may share weights and yet have settings of its own, such as a stride.
            std::string module = layer.module.empty() ? "" : "self." + modules_[owner].first;
            if (!module.empty() && modules_[owner].second != layer.module) module = tiedModule(found->second);
            return {fmt::format(fmt::runtime(layer.call), module, values_[inputs.front()].atom(),
                                values_[inputs.back()].atom())};
        }
        if (graph_.expands(id, kKeptInTorch)) return values_[node.expansion];
        if (const auto* op = node.as<op::Input>()) return {feeds_.at(op->name)};
        if (const auto* op = node.as<op::State>()) {
            if (!result_.keys.contains(op->name)) {
                const std::string& attribute = result_.keys[op->name] = attributes_.claim(op->name);
                result_.setUp += fmt::format("        self.{} = nn.Parameter(torch.zeros([{}]))\n", attribute,
                                             fmt::join(node.shape, ", "));
            }
            return {"self." + result_.keys[op->name]};
        }
        if (const auto* op = node.as<op::Constant>(); op != nullptr && op->values.size() > 1) {
            Names values;
            std::ranges::transform(op->values, std::back_inserter(values), pythonNumber);
            const std::string attribute = attributes_.claim(nameOf(id) + "_constant");
            result_.setUp += fmt::format(
                "        self.register_buffer(\"{}\", torch.tensor([{}]).reshape({}), persistent=False)\n",
                attribute, wrapped(values, std::string(12, ' ')), fmt::join(node.shape, ", "));
            return {"self." + attribute};
        }
        return torchExpression(graph_, node, permuted(values_, node.inputs));
    }

    /// A module of its own, over the tensors of its owner's.
    std::string tiedModule(const Whole& whole) {
        const std::string attribute = attributes_.claim(whole.owner), &owner = modules_[whole.owner].first;
        result_.setUp += fmt::format("        self.{} = {}\n", attribute, whole.layer.module);
        for (const auto& [name, key] : result_.keys) {
            if (key.starts_with(owner + '.'))
                result_.setUp +=
                    fmt::format("        self.{}{} = self.{}\n", attribute, key.substr(owner.size()), key);
        }
        return "self." + attribute;
    }

    LoweredNetwork network_;
    const Graph& graph_;
    std::vector<ModelOutput> results_;
    std::vector<NodeId> resultNodes_;
    /// The last of those.
    NodeId output_;
    std::vector<int> readers_;
    std::vector<Expression> values_;
    Identifiers variables_{std::string(kPythonWords) + kOwnWords},
        attributes_{std::string(kPythonWords) + kModuleWords};
    std::map<std::string, std::string> feeds_;
    /// The layers' outputs, with their names; and those among them that PyTorch gives whole.
    std::map<NodeId, std::string> outputs_;
    std::map<NodeId, Whole> whole_;
    /// By layer: its attribute, and what makes it.
    std::map<std::string, std::pair<std::string, std::string>> modules_;
    TorchModule result_;
};

}  // namespace

TorchModule torchModuleOf(const Model& model) { return ModuleWriter(model).run(); }

}  // namespace espalier
