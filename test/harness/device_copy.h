// An image's bytes in device memory.
#ifndef VOXFILT_TEST_DEVICE_COPY_H
#define VOXFILT_TEST_DEVICE_COPY_H

#include <stdexcept>

#include "image.h"

#ifdef VOX_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

class DeviceCopy {
public:
  explicit DeviceCopy(const Image &image) : host_(image.Bytes().data()), size_(image.Bytes().size()) {
    Allocate();
    Copy(device_, host_);
  }
  ~DeviceCopy() { Free(); }
  DeviceCopy(const DeviceCopy &) = delete;
  DeviceCopy &operator=(const DeviceCopy &) = delete;

  // Turns a view of the image into one of the copy.
  vox_view View(vox_view view) const {
    view.data = static_cast<unsigned char *>(device_) + (static_cast<unsigned char *>(view.data) - host_);
    view.memory = VOX_MEMORY_DEVICE;
    return view;
  }
  void CopyTo(Image &image) const { Copy(image.Bytes().data(), device_); }
  void CopyFrom(const Image &image) const { Copy(device_, image.Bytes().data()); }

private:
#ifdef VOX_HAVE_CUDA
  static void Check(cudaError_t error) {
    if (error != cudaSuccess)
      throw std::runtime_error(cudaGetErrorString(error));
  }
  void Allocate() { Check(cudaMalloc(&device_, size_)); }
  void Free() { cudaFree(device_); }
  void Copy(void *to, const void *from) const {
    Check(cudaMemcpy(to, from, size_, cudaMemcpyDefault));
    Check(cudaDeviceSynchronize());
  }
#else
  static void Allocate() { throw std::logic_error("built without CUDA"); }
  void Free() {}
  void Copy(void * /*to*/, const void * /*from*/) const {}
#endif

  const unsigned char *host_;
  size_t size_;
  void *device_ = nullptr;
};

#endif
