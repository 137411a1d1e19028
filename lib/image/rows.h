/* The scaler's inner loops. rows.c is built once for any CPU, and once for AVX2. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/cpu.h"

/* A filter's weights add up to this. */
#define FRUIT_FILTER_UNIT 256

#define FRUIT_GATHER_WINDOW 16
#define FRUIT_GATHER_LANES 16
#define FRUIT_GATHER_NOTHING 0x80

/* One weighted byte for each of 16 neighbouring outputs. Each half of them picks from a window of
 * 16 bytes, which takes one shuffle whatever the ratio, and however components are interleaved. */
typedef struct {
  uint8_t picks[FRUIT_GATHER_LANES][2]; /* the place in the window, then FRUIT_GATHER_NOTHING */
  uint16_t weights[FRUIT_GATHER_LANES];
  uint32_t windows[2];
} FruitGather;

typedef struct {
  /* The weighted mean of some rows of `size` bytes, and not one byte more. */
  void (*blend) (uint8_t *out, uint16_t *sums, const uint8_t *first, ptrdiff_t stride,
                 const uint16_t *weights, int n_rows, int size);
  /* Adds up `depth` gathers for each group of 16 outputs. */
  void (*gather) (uint16_t *out, const uint8_t *row, const FruitGather *gathers, int depth,
                  int n_groups);
  void (*to_rgbx) (uint8_t *out, uint16_t *const components[3], const float matrix[3][4],
                   int width);
} FruitRowFunctions;

extern const FruitRowFunctions fruit_rows_generic, fruit_rows_avx2;

static inline const FruitRowFunctions *
fruit_rows_get (FruitIsa isa)
{
#if defined(__x86_64__)
  if (isa != FRUIT_ISA_GENERIC)
    return &fruit_rows_avx2;
#endif
  return &fruit_rows_generic;
}
