#include "engine/kernels/kernels.h"

const FruitKernels *
fruit_kernels_get (FruitIsa isa)
{
  static const FruitKernels *const tables[FRUIT_N_ISAS] = {
    [FRUIT_ISA_GENERIC] = &fruit_kernels_generic,
#if defined(__x86_64__)
    [FRUIT_ISA_AVX2] = &fruit_kernels_avx2,
    [FRUIT_ISA_AVX_VNNI] = &fruit_kernels_avx_vnni,
    [FRUIT_ISA_AVX512] = &fruit_kernels_avx512,
#elif defined(__aarch64__)
    [FRUIT_ISA_NEON] = &fruit_kernels_neon,
    [FRUIT_ISA_NEON_DOT] = &fruit_kernels_neon_dot,
#endif
  };

  return tables[isa];
}
