#include "core/system/mapped_file.h"

#include <atomic>
#include <csignal>
#include <cstring>
#include <mutex>

#include <sys/mman.h>
#include <unistd.h>

#include "core/system/file_descriptor.h"

namespace espalier {
namespace {

// A signal handler has no other way to learn these.
thread_local volatile sig_atomic_t copying = 0;
struct sigaction earlierAction;
size_t pageBytes = 0;

/// Puts a page of zeros where the file has gone, and the copy goes on. Any other SIGBUS is passed along.
void onBusError(int signal, siginfo_t* fault, void* /*context*/) {
    if (copying != 0 && fault->si_code == BUS_ADRERR) {
        char* page =
            static_cast<char*>(fault->si_addr) - reinterpret_cast<uintptr_t>(fault->si_addr) % pageBytes;
        if (mmap(page, pageBytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
            return;
    }
    sigaction(signal, &earlierAction, nullptr);
    raise(signal);
}

void catchBusErrors() {
    pageBytes = sysconf(_SC_PAGESIZE);
    struct sigaction action{};
    action.sa_sigaction = onBusError;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, &earlierAction);
}

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& path) {
    static std::once_flag once;
    std::call_once(once, catchBusErrors);
    const FileDescriptor file(path, FileDescriptor::Use::Read);
    checkSystemCall(file.isOpen());
    size_ = file.size();
    if (size_ == 0) return;
    void* mapped = mmap(nullptr, size_, PROT_READ, MAP_SHARED, file.number(), 0);
    checkSystemCall(mapped != MAP_FAILED);
    bytes_ = static_cast<char*>(mapped);
}

MappedFile::~MappedFile() {
    if (bytes_ != nullptr) munmap(bytes_, size_);
}

void MappedFile::copy(void* to, size_t offset, size_t bytes) const {
    copying = 1;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    std::memcpy(to, bytes_ + offset, bytes);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    copying = 0;
}

}  // namespace espalier
