#include "gpu/cudnn/descriptor.h"

#include <optional>

#include "core/runtime/backend.h"
#include "core/system/process.h"

namespace espalier::gpu {
namespace {

std::optional<CudnnApi> loadCudnn() {
    // Not libcudnn.so.9, which only passes calls on to this one, and ends the process if it cannot find it.
    const SharedLibrary library("libcudnn_graph.so.9");
    CudnnApi api{};
    const auto find = [&]<class T>(T& function, const char* name) {
        function = reinterpret_cast<T>(library.find(name));
        return function != nullptr;
    };
    const bool isWhole =
        find(api.version, "cudnnGetVersion") && find(api.errorString, "cudnnGetErrorString") &&
        find(api.create, "cudnnCreate") && find(api.destroy, "cudnnDestroy") &&
        find(api.setStream, "cudnnSetStream") && find(api.createDescriptor, "cudnnBackendCreateDescriptor") &&
        find(api.destroyDescriptor, "cudnnBackendDestroyDescriptor") &&
        find(api.setAttribute, "cudnnBackendSetAttribute") &&
        find(api.getAttribute, "cudnnBackendGetAttribute") && find(api.finalize, "cudnnBackendFinalize") &&
        find(api.execute, "cudnnBackendExecute");
    return isWhole ? std::optional(api) : std::nullopt;
}

}  // namespace

const CudnnApi* cudnnApi() {
    static const std::optional<CudnnApi> api = loadCudnn();
    return api ? &*api : nullptr;
}

void checkCudnn(cudnnStatus_t status) {
    if (status != CUDNN_STATUS_SUCCESS)
        throw DeviceError("cuDNN failed ({}).", cudnnApi()->errorString(status));
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
    cudnnBackendDescriptor_t handle = nullptr;
    checkCudnn(cudnnApi()->createDescriptor(type, &handle));
    handle_.reset(handle, cudnnApi()->destroyDescriptor);
}

Descriptor& Descriptor::set(Name name, Type type, int64_t count, const void* values) {
    checkCudnn(cudnnApi()->setAttribute(get(), name, type, count, values));
    return *this;
}

Descriptor& Descriptor::set(Name name, const Descriptor& other) {
    parts_.push_back(other);
    return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other.get());
}

Descriptor& Descriptor::finalize() {
    checkCudnn(cudnnApi()->finalize(get()));
    return *this;
}

int64_t Descriptor::read(Name name, Type type, int64_t room, void* values) const {
    int64_t count = 0;
    checkCudnn(cudnnApi()->getAttribute(get(), name, type, room, &count, values));
    return count;
}

int64_t Descriptor::integer(Name name) const {
    int64_t value = 0;
    read(name, CUDNN_TYPE_INT64, 1, &value);
    return value;
}

// cuDNN fills descriptors that the caller has made.
std::vector<Descriptor> Descriptor::descriptors(Name name, cudnnBackendDescriptorType_t type,
                                                int64_t most) const {
    std::vector<Descriptor> found;
    std::vector<cudnnBackendDescriptor_t> handles;
    for (int64_t index = 0; index < most; ++index) {
        handles.push_back(found.emplace_back(type).get());
        found.back().parts_.push_back(*this);
    }
    const int64_t count = read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, static_cast<void*>(handles.data()));
    found.erase(found.begin() + std::min(count, most), found.end());
    return found;
}

}  // namespace espalier::gpu
