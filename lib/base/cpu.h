/* The instruction sets that kernels exist for. Free of GLib, like the kernels themselves. */
#pragma once

#include <stdbool.h>

/* Within an architecture, later is faster. */
typedef enum {
  FRUIT_ISA_GENERIC,
  FRUIT_ISA_AVX2,
  FRUIT_ISA_AVX_VNNI,
  FRUIT_ISA_AVX512,
  FRUIT_ISA_NEON,
  FRUIT_ISA_NEON_DOT,
  FRUIT_N_ISAS,
} FruitIsa;

const char *fruit_isa_name (FruitIsa isa);
bool fruit_isa_is_supported (FruitIsa isa);

/* The fastest that this CPU has, or the one named by FRUITDET_ISA if the CPU has that. */
FruitIsa fruit_isa_choose (void);
