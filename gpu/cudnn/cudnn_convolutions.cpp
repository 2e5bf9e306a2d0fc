#include "gpu/cudnn/cudnn_convolutions.h"

#include <algorithm>
#include <list>

#include "core/runtime/backend.h"
#include "gpu/cudnn/operation.h"

namespace espalier::gpu {
namespace {

constexpr int64_t kMostWorkspaceBytes = 256 << 20;

/// Whether it gives the same bits each time, and is as exact as a matrix product in this precision.
bool suits(const Descriptor& engine, Precision precision) {
    // With room for notes that a later cuDNN may add.
    std::array<cudnnBackendNumericalNote_t, 64> notes{};
    const int64_t count = engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                      std::ssize(notes), notes.data());
    return std::none_of(notes.begin(), notes.begin() + count, [&](cudnnBackendNumericalNote_t note) {
        switch (note) {
        case CUDNN_NUMERICAL_NOTE_TENSOR_CORE:
            return precision == Precision::F32;
        case CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC:
        case CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS:
        case CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION:
        case CUDNN_NUMERICAL_NOTE_FFT:
        case CUDNN_NUMERICAL_NOTE_WINOGRAD:
            return true;
        default:
            return false;
        }
    });
}

class Cudnn : public CudnnConvolutions {
public:
    explicit Cudnn(cudaStream_t stream) {
        cudnnHandle_t handle = nullptr;
        checkCudnn(cudnnApi()->create(&handle));
        handle_.reset(handle, cudnnApi()->destroy);
        checkCudnn(cudnnApi()->setStream(handle, stream));
    }

    std::optional<ConvolutionMethod> method(const Convolution& convolution, size_t rank) override {
        const auto [entry, isNew] = offers_.try_emplace(convolution.name());
        Offer& offer = entry->second;
        if (isNew) offer.configurations = configurationsOf(convolution);
        // Making a plan may compile a kernel, so only those that are asked for are made.
        while (offer.methods.size() <= rank && offer.tried < offer.configurations.size()) {
            if (auto found = planned(offer.configurations[offer.tried], offer.tried, convolution.precision))
                offer.methods.push_back(std::move(*found));
            ++offer.tried;
        }
        return rank < offer.methods.size() ? std::optional(offer.methods[rank]) : std::nullopt;
    }

    void enqueue(const LibraryCall& call) override {
        checkCudnn(cudnnApi()->execute(handle_.get(), static_cast<const Descriptor*>(call.plan)->get(),
                                       variantPackOf(call.sides, call.workspace).get()));
    }

private:
    struct Offer {
        std::vector<Descriptor> configurations;
        size_t tried = 0;
        std::vector<ConvolutionMethod> methods;
    };

    /// The fastest first, by cuDNN's estimate.
    std::vector<Descriptor> configurationsOf(const Convolution& convolution) const try {
        const Descriptor graph = Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
                                     .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operationOf(convolution))
                                     .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle_.get())
                                     .finalize();
        const Descriptor heuristics =
            Descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                .set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
                .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, CUDNN_HEUR_MODE_INSTANT)
                .finalize();
        const int64_t count =
            heuristics.read(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, nullptr);
        return heuristics.descriptors(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                                      count);
    } catch (const DeviceError&) {
        return {};  // cuDNN does not do every convolution.
    }

    std::optional<ConvolutionMethod> planned(const Descriptor& configuration, size_t position,
                                             Precision precision) try {
        const std::vector<Descriptor> engines =
            configuration.descriptors(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1);
        if (engines.empty() || !suits(engines.front(), precision)) return {};
        const Descriptor plan = Descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                                    .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, handle_.get())
                                    .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration)
                                    .finalize();
        const int64_t bytes = plan.integer(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
        if (bytes > kMostWorkspaceBytes) return {};
        return ConvolutionMethod{
            .kind = ConvolutionMethod::Kind::Library,
            .name = fmt::format("cuDNN {}, choice {}, engine {}", cudnnApi()->version(), position,
                                engines.front().integer(CUDNN_ATTR_ENGINE_GLOBAL_INDEX)),
            .plan = &plans_.emplace_back(plan),
            .workspaceBytes = bytes};
    } catch (const DeviceError&) {
        return {};  // Its estimates name some that it cannot run.
    }

    std::shared_ptr<std::remove_pointer_t<cudnnHandle_t>> handle_;
    std::map<std::string, Offer> offers_;
    std::list<Descriptor> plans_;
};

}  // namespace

std::unique_ptr<CudnnConvolutions> startCudnn(cudaStream_t stream) try {
    return cudnnApi() == nullptr ? nullptr : std::make_unique<Cudnn>(stream);
} catch (const DeviceError&) {
    return nullptr;
}

}  // namespace espalier::gpu
