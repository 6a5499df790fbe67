// Prints where a tensor keeps what gdb shows. Wheels have no debug information to say so.
#include <c10/core/TensorImpl.h>

#include <cstddef>
#include <cstdio>

static void show(const char* name, size_t value) { std::printf("%s %zu\n", name, value); }

int main() {
  using namespace c10;
  using Sizes = impl::SizesAndStrides;
  const size_t sizes = offsetof(TensorImpl, sizes_and_strides_);
  show("rank", sizes + offsetof(Sizes, size_));
  show("sizes", sizes + offsetof(Sizes, inlineStorage_));
  show("inline_rank", C10_SIZES_AND_STRIDES_MAX_INLINE_SIZE);
  show("storage", offsetof(TensorImpl, storage_));
  show("offset", offsetof(TensorImpl, storage_offset_));
  show("dtype", offsetof(TensorImpl, data_type_));
  show("data", offsetof(StorageImpl, data_ptr_) + offsetof(DataPtr, ptr_) + offsetof(detail::UniqueVoidPtr, data_));
  show("bytes", offsetof(StorageImpl, size_bytes_));

  const decltype(TensorImpl::device_opt_) device{Device(DeviceType::CPU)};
  const size_t inside = reinterpret_cast<const char*>(&*device) - reinterpret_cast<const char*>(&device);
  show("device", offsetof(TensorImpl, device_opt_) + inside);

  show("keys", offsetof(TensorImpl, key_set_));
  show("conjugate", DispatchKeySet(DispatchKey::Conjugate).repr_);
  show("negative", DispatchKeySet(DispatchKey::Negative).repr_);
}
