#include "gpu/cuda/cuda_machine.h"

#include "core/runtime/backend.h"
#include "gpu/cuda/launches.h"
#include "gpu/cuda/status.h"
#include "gpu/cudnn/cudnn_convolutions.h"

namespace espalier::gpu {
namespace {

using Stream = Owned<cudaStream_t, cudaStreamDestroy>;
using Event = Owned<cudaEvent_t, cudaEventDestroy>;
using CapturedGraph = Owned<cudaGraph_t, cudaGraphDestroy>;

/// What NVIDIA recommends for Hopper, and ample for the GPUs before it.
constexpr size_t kBlasWorkspaceBytes = 32 << 20;
constexpr int kLeastCapabilityForBf16 = 80;

Stream newStream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return Stream(stream);
}

Event newEvent(unsigned flags = cudaEventDisableTiming) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, flags), "create an event");
    return Event(event);
}

class CudaRecording : public Recording {
public:
    CudaRecording(cudaGraph_t graph, cudaStream_t steps, cudaStream_t copies)
        : steps_(steps), copies_(copies) {
        cudaGraphExec_t executable = nullptr;
        check(cudaGraphInstantiateWithFlags(&executable, graph, 0), "prepare a step");
        executable_.reset(executable);
    }
    ~CudaRecording() override { Release<cudaEventSynchronize>()(done_.get()); }

    void launch(const Transfer& inputs) override {
        if (inputs.bytes > 0) {
            check(
                cudaMemcpyAsync(inputs.target, inputs.source, inputs.bytes, cudaMemcpyHostToDevice, copies_),
                "receive a batch");
            check(cudaEventRecord(copied_.get(), copies_), "receive a batch");
            check(cudaStreamWaitEvent(steps_, copied_.get(), 0), "receive a batch");
        }
        check(cudaGraphLaunch(executable_.get(), steps_), "start a step");
        check(cudaEventRecord(done_.get(), steps_), "start a step");
    }

    void wait() override { check(cudaEventSynchronize(done_.get()), "run a step"); }

private:
    cudaStream_t steps_, copies_;
    Event copied_ = newEvent(), done_ = newEvent();
    Owned<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

/// A recording with an event before its first command, and one after each.
class TimedRecording : public Recording {
public:
    TimedRecording(std::unique_ptr<Recording> recording, Names commands, std::vector<Event> marks,
                   GpuRequest::OnCommand onCommand)
        : commands_(std::move(commands)),
          marks_(std::move(marks)),
          onCommand_(std::move(onCommand)),
          recording_(std::move(recording)) {}

    void launch(const Transfer& inputs) override {
        recording_->launch(inputs);
        recording_->wait();
        for (size_t index = 0; index < commands_.size(); ++index) {
            float milliseconds = 0;
            check(cudaEventElapsedTime(&milliseconds, marks_[index].get(), marks_[index + 1].get()),
                  "time a command");
            onCommand_(commands_[index], milliseconds / 1e3);
        }
    }

    void wait() override {}

private:
    Names commands_;
    std::vector<Event> marks_;
    GpuRequest::OnCommand onCommand_;
    std::unique_ptr<Recording> recording_;
};

std::string nameOf(const std::vector<Command>& commands, size_t index) {
    return fmt::format("command {}, {}", index + 1, summaryOf(commands[index]));
}

Allocation deviceMemory(size_t bytes) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes), "allocate memory");
    return {static_cast<std::byte*>(memory), Release<cudaFree>()};
}

class CudaMachine : public Machine {
public:
    CudaMachine(int capability, GpuRequest request, std::shared_ptr<DeviceCodeCache> codes)
        : capability_(capability), request_(std::move(request)), codes_(std::move(codes)) {
        cublasHandle_t blas = nullptr;
        check(cublasCreate(&blas), "start cuBLAS");
        blas_.reset(blas);
        check(cublasSetStream(blas, steps_.get()), "start cuBLAS");
        // After the stream, since setting that resets the workspace. With none, cuBLAS allocates inside
        // graphs.
        check(cublasSetWorkspace(blas, blasWorkspace_.get(), kBlasWorkspaceBytes), "start cuBLAS");
        // Else a product with a 16-bit result may add up its parts in 16 bits.
        check(cublasSetMathMode(blas, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), "start cuBLAS");
    }

    Allocation allocate(size_t bytes) override { return deviceMemory(bytes); }

    Allocation allocatePinned(size_t bytes) override {
        void* memory = nullptr;
        check(cudaMallocHost(&memory, bytes), "pin memory");
        return {static_cast<std::byte*>(memory), Release<cudaFreeHost>()};
    }

    size_t freeBytes() override {
        size_t free = 0;
        size_t total = 0;
        check(cudaMemGetInfo(&free, &total), "report its memory");
        return free;
    }

    void upload(void* target, const void* source, size_t bytes) override {
        check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyHostToDevice, steps_.get()),
              "receive a tensor");
        finish();
    }

    void download(void* target, const void* source, size_t bytes) override {
        check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDeviceToHost, steps_.get()), "send a tensor");
        finish();
    }

    void finish() override { check(cudaStreamSynchronize(steps_.get()), "run a step"); }

    size_t sortScratchBytes(int count, int bits) override {
        Sort sort{.count = count, .bits = bits};
        check(measure(sort), "plan a sort");
        return sort.scratchBytes;
    }

    std::optional<ConvolutionMethod> libraryMethod(const Convolution& convolution, size_t rank) override {
        // Loading it takes a while, so a network with no convolution goes without.
        if (!cudnn_) cudnn_ = startCudnn(steps_.get());
        return *cudnn_ ? (*cudnn_)->method(convolution, rank) : std::nullopt;
    }

    std::vector<void*> compile(const SourceFile& file) override {
        CUmodule module = nullptr;
        check(cuModuleLoadData(&module, codes_->codeOf(file, capability_).c_str()), "load kernels");
        modules_.emplace_back(module);
        std::vector<void*> entries;
        for (const std::string& name : file.entries) {
            CUfunction function = nullptr;
            check(cuModuleGetFunction(&function, module, name.c_str()), "load kernels");
            entries.push_back(function);
        }
        return entries;
    }

    std::unique_ptr<Recording> record(std::vector<Command> commands) override {
        if (!request_.usesGraphs) return std::make_unique<OneByOne>(*this, std::move(commands));
        // Relaxed, so that a library may load a kernel or allocate when it is first called.
        check(cudaStreamBeginCapture(steps_.get(), cudaStreamCaptureModeRelaxed), "record a step");
        std::exception_ptr failure;
        std::vector<Event> marks;
        const auto mark = [&] {
            if (!request_.onCommand) return;
            check(cudaEventRecordWithFlags(marks.emplace_back(newEvent(cudaEventDefault)).get(), steps_.get(),
                                           cudaEventRecordExternal),
                  "time a command");
        };
        try {
            mark();
            for (const Command& command : commands) {
                std::visit([&](const auto& work) { add(work); }, command.work);
                mark();
            }
        } catch (...) {
            failure = std::current_exception();  // The stream must leave capture mode all the same.
        }
        cudaGraph_t graph = nullptr;
        const cudaError_t status = cudaStreamEndCapture(steps_.get(), &graph);
        const CapturedGraph owner(graph);
        if (failure) std::rethrow_exception(failure);
        check(status, "record a step");
        auto recording = std::make_unique<CudaRecording>(graph, steps_.get(), copies_.get());
        if (!request_.onCommand) return recording;
        Names names(commands.size());
        for (size_t index = 0; index < names.size(); ++index) names[index] = nameOf(commands, index);
        return std::make_unique<TimedRecording>(std::move(recording), std::move(names), std::move(marks),
                                                request_.onCommand);
    }

private:
    class OneByOne : public Recording {
    public:
        OneByOne(CudaMachine& machine, std::vector<Command> commands)
            : machine_(machine), commands_(std::move(commands)) {}

        void launch(const Transfer& inputs) override {
            if (inputs.bytes > 0) machine_.upload(inputs.target, inputs.source, inputs.bytes);
            for (size_t index = 0; index < commands_.size(); ++index) {
                std::visit([&](const auto& work) { machine_.add(work); }, commands_[index].work);
                check(cudaStreamSynchronize(machine_.steps_.get()),
                      ("run " + nameOf(commands_, index)).c_str());
            }
        }

        void wait() override {}

    private:
        CudaMachine& machine_;
        std::vector<Command> commands_;
    };

    template <class Work>
    void add(const Work& work) {
        check(enqueue(work, steps_.get()), "start a kernel");
    }

    void add(const Generated& kernel) {
        // The one parameter is a struct of pointers. Its bytes are copied at this call.
        std::vector<void*> arguments = kernel.arguments();
        void* parameter = static_cast<void*>(arguments.data());
        check(cuLaunchKernel(static_cast<CUfunction>(kernel.entry), static_cast<unsigned>(kernel.blocks()), 1,
                             1, kBlock, 1, 1, 0, steps_.get(), &parameter, nullptr),
              "start a kernel");
    }

    void add(const LibraryCall& call) { cudnn_.value()->enqueue(call); }

    void add(const Gemm& gemm) {
        const auto& [a, b, c, m, n, k, batch, beta, precision, resultType] = gemm;
        if (precision == Precision::Bf16 && capability_ < kLeastCapabilityForBf16)
            throw UnsupportedPrecision(
                "this GPU has no bf16, which needs compute capability 8.0. Set training.precision to f16.");
        const cudaDataType type = precision == Precision::Bf16  ? CUDA_R_16BF
                                  : precision == Precision::F16 ? CUDA_R_16F
                                                                : CUDA_R_32F;
        const cudaDataType result = resultType == DType::Float32 ? CUDA_R_32F : type;
        const cublasComputeType_t compute =
            precision == Precision::Tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
        const cublasOperation_t opA = a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
        const cublasOperation_t opB = b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
        const float alpha = 1;  // Host scalars are copied into the graph.
        check(batch == 1 ? cublasGemmEx(blas_.get(), opA, opB, m, n, k, &alpha, a.data, type, a.leading,
                                        b.data, type, b.leading, &beta, c.data, result, c.leading, compute,
                                        CUBLAS_GEMM_DEFAULT)
                         : cublasGemmStridedBatchedEx(blas_.get(), opA, opB, m, n, k, &alpha, a.data, type,
                                                      a.leading, a.stride, b.data, type, b.leading, b.stride,
                                                      &beta, c.data, result, c.leading, c.stride, batch,
                                                      compute, CUBLAS_GEMM_DEFAULT),
              "multiply matrices");
    }

    int capability_;
    GpuRequest request_;
    std::shared_ptr<DeviceCodeCache> codes_;
    Stream steps_ = newStream(), copies_ = newStream();
    Allocation blasWorkspace_ = deviceMemory(kBlasWorkspaceBytes);
    Owned<cublasHandle_t, cublasDestroy> blas_;
    std::vector<Owned<CUmodule, cuModuleUnload>> modules_;
    /// Empty until it is wanted, and then null if there is none.
    std::optional<std::unique_ptr<CudnnConvolutions>> cudnn_;
};

}  // namespace

std::unique_ptr<Machine> makeCudaMachine(int ordinal, int capability, const GpuRequest& request,
                                         std::shared_ptr<DeviceCodeCache> codes) {
    // This also makes the GPU's primary context current on this thread, which the driver's calls need.
    check(cudaSetDevice(ordinal), "start");
    return std::make_unique<CudaMachine>(capability, request, std::move(codes));
}

}  // namespace espalier::gpu
