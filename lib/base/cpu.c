#include "base/cpu.h"

#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

const char *
fruit_isa_name (FruitIsa isa)
{
  static const char *const names[FRUIT_N_ISAS] = {
    "generic", "avx2", "avx-vnni", "avx512", "neon", "neon-dot",
  };

  return names[isa];
}

bool
fruit_isa_is_supported (FruitIsa isa)
{
  switch (isa) {
#if defined(__x86_64__)
  case FRUIT_ISA_AVX2:
    return __builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("fma");
  case FRUIT_ISA_AVX_VNNI: {
    unsigned eax, ebx, ecx, edx;

    return fruit_isa_is_supported (FRUIT_ISA_AVX2) &&
           __get_cpuid_count (7, 1, &eax, &ebx, &ecx, &edx) && (eax & bit_AVXVNNI);
  }
  case FRUIT_ISA_AVX512:
    return __builtin_cpu_supports ("avx512bw") && __builtin_cpu_supports ("avx512vl") &&
           __builtin_cpu_supports ("avx512dq") && __builtin_cpu_supports ("avx512vnni");
#elif defined(__aarch64__)
  case FRUIT_ISA_NEON:
    return true;
  case FRUIT_ISA_NEON_DOT:
    return getauxval (AT_HWCAP) & HWCAP_ASIMDDP;
#endif
  default:
    return isa == FRUIT_ISA_GENERIC;
  }
}

FruitIsa
fruit_isa_choose (void)
{
  const char *wanted = getenv ("FRUITDET_ISA");
  FruitIsa best = FRUIT_ISA_GENERIC;

  for (FruitIsa isa = 0; isa < FRUIT_N_ISAS; isa++) {
    if (!fruit_isa_is_supported (isa))
      continue;
    best = isa;
    if (wanted && strcmp (wanted, fruit_isa_name (isa)) == 0)
      break;
  }
  return best;
}
