// cuDNN's graph API: its functions, and an owner for its descriptors.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <cudnn_graph.h>

namespace espalier::gpu {

struct CudnnApi {
    decltype(&cudnnGetVersion) version;
    decltype(&cudnnGetErrorString) errorString;
    decltype(&cudnnCreate) create;
    decltype(&cudnnDestroy) destroy;
    decltype(&cudnnSetStream) setStream;
    decltype(&cudnnBackendCreateDescriptor) createDescriptor;
    decltype(&cudnnBackendDestroyDescriptor) destroyDescriptor;
    decltype(&cudnnBackendSetAttribute) setAttribute;
    decltype(&cudnnBackendGetAttribute) getAttribute;
    decltype(&cudnnBackendFinalize) finalize;
    decltype(&cudnnBackendExecute) execute;
};

/// Null if the library is not installed. All that follows needs it.
const CudnnApi* cudnnApi();

/// Throws a DeviceError unless all is well.
void checkCudnn(cudnnStatus_t status);

/// Copies share the descriptor. It keeps those alive that it has been given.
class Descriptor {
public:
    using Name = cudnnBackendAttributeName_t;
    using Type = cudnnBackendAttributeType_t;

    explicit Descriptor(cudnnBackendDescriptorType_t type);

    cudnnBackendDescriptor_t get() const { return handle_.get(); }

    Descriptor& set(Name name, Type type, int64_t count, const void* values);
    template <class T>
    Descriptor& set(Name name, Type type, T value) {
        return set(name, type, 1, static_cast<const void*>(&value));
    }
    Descriptor& set(Name name, std::span<const int64_t> values) {
        return set(name, CUDNN_TYPE_INT64, std::ssize(values), values.data());
    }
    Descriptor& set(Name name, const Descriptor& other);
    Descriptor& finalize();

    /// Returns how many there are. With no room, it only counts them.
    int64_t read(Name name, Type type, int64_t room, void* values) const;
    int64_t integer(Name name) const;
    /// At most `most` of an attribute's descriptors.
    std::vector<Descriptor> descriptors(Name name, cudnnBackendDescriptorType_t type, int64_t most) const;

private:
    std::vector<Descriptor> parts_;
    std::shared_ptr<void> handle_;
};

}  // namespace espalier::gpu
