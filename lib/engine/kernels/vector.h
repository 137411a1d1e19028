/* Vector types of LANES words. An instruction set's file defines LANES and includes this, then
 * defines the primitives declared below and the settings of template.h, and includes that. */
#pragma once

#include <string.h>

#include "engine/kernels/kernels.h"

#define INLINE static inline __attribute__ ((always_inline))
#define UNROLL _Pragma ("GCC unroll 32")

/* Vectors in one pixel of floats, or in one row of weights. */
#define PARTS (FRUIT_PLANE_CHANNELS / LANES)

typedef float Floats __attribute__ ((vector_size (4 * LANES), aligned (1), may_alias));
typedef int32_t Words __attribute__ ((vector_size (4 * LANES), aligned (1), may_alias));
typedef int16_t Shorts __attribute__ ((vector_size (4 * LANES), aligned (1), may_alias));
typedef uint8_t Bytes __attribute__ ((vector_size (4 * LANES), aligned (1), may_alias));

/* Per lane, sum plus the products of four unsigned bytes of x, less BYTE_OFFSET, and signed ones of
 * w. */
INLINE Words dot_bytes (Words sum, Words x, Words w);
INLINE Words dot_shorts (Words sum, Words x, Words w);
INLINE Words dot_floats (Words sum, Words x, Words w); /* each the bits of Floats */
INLINE Floats max_floats (Floats a, Floats b);
INLINE Floats min_floats (Floats a, Floats b);
INLINE Bytes max_bytes (Bytes a, Bytes b);
INLINE Floats bytes_to_floats (const uint8_t *bytes);
/* Takes up to 16 bytes from `first`, and a vector wider than that takes 16 more from `second`. */
INLINE Shorts bytes_to_shorts (const uint8_t *first, const uint8_t *second);
/* Rounds to nearest and saturates, keeping the order. */
INLINE Bytes floats_to_bytes (const Floats values[4]);

INLINE Floats
splat (float value)
{
  return value - (Floats){ 0 };
}

INLINE Words
splat_word (const uint8_t *word)
{
  int32_t value;

  memcpy (&value, word, sizeof value);
  return value + (Words){ 0 };
}
