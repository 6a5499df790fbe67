// Prints where a tensor keeps what gdb shows. Wheels have no debug information to say so.
#define PADDLE_WITH_CUSTOM_KERNEL  // as for an extension; some wheels lack the headers that it leaves out
#include <paddle/phi/core/dense_tensor.h>

#include <cstddef>
#include <cstdio>

static void show(const char* name, size_t value) { std::printf("%s %zu\n", name, value); }

// Before 2.5.2 a tensor has no strides.
template <typename Meta>
static auto show_strides(size_t meta, int) -> decltype(Meta::strides, void()) {
  show("strides", meta + offsetof(Meta, strides));
}
template <typename Meta>
static void show_strides(size_t, long) {}

int main() {
  using namespace phi;
  const size_t meta = offsetof(DenseTensor, meta_);
  show("dims", meta + offsetof(DenseTensorMeta, dims));
  show_strides<DenseTensorMeta>(meta, 0);
  show("dims_rank", offsetof(DDim, rank_));
  show("dims_values", offsetof(DDim, dim_));
  show("dtype", meta + offsetof(DenseTensorMeta, dtype));
  show("offset", meta + offsetof(DenseTensorMeta, offset));
  show("holder", offsetof(DenseTensor, holder_));
  show("data", offsetof(Allocation, ptr_));
  show("bytes", offsetof(Allocation, size_));
  show("device", offsetof(Allocation, place_) + offsetof(Place, alloc_type_));
  show("device_id", offsetof(Allocation, place_) + offsetof(Place, device));
#define SHOW(kind, name) show(#kind ":" #name, static_cast<size_t>(kind::name));
  SHOW(AllocationType, CPU) SHOW(AllocationType, GPU) SHOW(AllocationType, GPUPINNED)
  SHOW(DataType, BOOL) SHOW(DataType, UINT8) SHOW(DataType, INT8) SHOW(DataType, INT16) SHOW(DataType, INT32)
  SHOW(DataType, INT64) SHOW(DataType, FLOAT16) SHOW(DataType, BFLOAT16) SHOW(DataType, FLOAT32)
  SHOW(DataType, FLOAT64) SHOW(DataType, COMPLEX64) SHOW(DataType, COMPLEX128)
}
