// Takes the place of gpu/cudnn in a build that finds no headers for it.
#include "gpu/cudnn/cudnn_convolutions.h"

namespace espalier::gpu {

std::unique_ptr<CudnnConvolutions> startCudnn(cudaStream_t /*stream*/) { return nullptr; }

}  // namespace espalier::gpu
