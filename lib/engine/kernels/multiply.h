/* The register tile within every convolution, and the way out of it. Part of template.h. */
#pragma once

typedef enum {
  OPERANDS_BYTES,
  OPERANDS_SHORTS,
  OPERANDS_FLOATS,
} Operands;

/* Sums of integers or, bit for bit, floats. A plane's are in the order in which they are stored. */
typedef Words Tile[TILE_PLANES][TILE_PIXELS * PARTS];

typedef struct {
  const uint8_t *const *taps;
  int n_taps, words;
  const uint8_t *weights;
  ptrdiff_t weights_per_plane; /* in bytes */
} Product;

INLINE Words
dot (Operands operands, Words sum, Words x, Words w)
{
  if (operands == OPERANDS_FLOATS)
    return dot_floats (sum, x, w);
  return operands == OPERANDS_BYTES ? dot_bytes (sum, x, w) : dot_shorts (sum, x, w);
}

/* Callers pass constants for `operands`, the tile's size and, where they can, `step`. */
INLINE void
multiply (Tile tile, Operands operands, int n_planes, int n_pixels, const Product *product,
          ptrdiff_t offset, ptrdiff_t step, bool prefetches)
{
  const uint8_t *weights = product->weights;

  UNROLL
  for (int p = 0; p < n_planes; p++) {
    UNROLL
    for (int i = 0; i < n_pixels * PARTS; i++)
      tile[p][i] = (Words){ 0 };
  }

  const uint8_t *const *tap = product->taps, *const *const last_tap = tap + product->n_taps;
  do {
    const uint8_t *in = *tap + offset, *const end = in + product->words * FRUIT_WORD_BYTES;

    /* Maps come from far caches, in more streams than the hardware follows. */
    for (ptrdiff_t ahead = 0; prefetches && ahead < n_pixels * step; ahead += 64)
      __builtin_prefetch (in + 2 * n_pixels * step + ahead);
    do {
      Words w[TILE_PLANES * PARTS];

      UNROLL
      for (int i = 0; i < n_planes * PARTS; i++)
        w[i] = ((const Words *) (weights + i / PARTS * product->weights_per_plane))[i % PARTS];
      UNROLL
      for (int x = 0; x < n_pixels; x++) {
        const Words word = splat_word (in + x * step);

        UNROLL
        for (int i = 0; i < n_planes * PARTS; i++) {
          Words *sum = &tile[i / PARTS][x * PARTS + i % PARTS];

          *sum = dot (operands, *sum, word, w[i]);
        }
      }
      weights += FRUIT_WEIGHT_ROW_BYTES;
      in += FRUIT_WORD_BYTES;
    } while (in < end);
  } while (++tap < last_tap);

  /* Or GCC 12 makes room for what follows by spilling sums inside the loop. */
  UNROLL
  for (int i = 0; i < n_planes * n_pixels * PARTS; i++)
    __asm__ volatile("" : VECTOR_REGISTER (tile[i / (n_pixels * PARTS)][i % (n_pixels * PARTS)]));
}

INLINE Floats
sum_to_floats (Operands operands, Words sum)
{
  return operands == OPERANDS_FLOATS ? (Floats) sum : __builtin_convertvector(sum, Floats);
}

/* The `index`th vector of a run of pixels. */
INLINE Floats
load_values (FruitStorage storage, const uint8_t *pixels, ptrdiff_t index)
{
  if (storage == FRUIT_STORAGE_U8)
    return bytes_to_floats (pixels + index * LANES);
  return ((const Floats *) pixels)[index];
}

/* Four vectors, from the `index`th on, since four make one vector of bytes. */
INLINE void
store_values (FruitStorage storage, uint8_t *pixels, ptrdiff_t index, const Floats values[4],
              float floor)
{
  if (storage == FRUIT_STORAGE_U8) {
    *(Bytes *) (pixels + index * LANES) = floats_to_bytes (values);
    return;
  }
  UNROLL
  for (int i = 0; i < 4; i++)
    ((Floats *) pixels)[index + i] = max_floats (values[i], splat (floor));
}

INLINE double
peak (Operands operands, int repeats)
{
  enum {
    CHAINS = TILE_PIXELS * PARTS > 12 ? 16 : 12
  };
  Words sums[CHAINS] = { 0 }, x = { 0 }, w = { 0 };

  for (int r = 0; r < repeats; r++) {
    UNROLL
    for (int i = 0; i < CHAINS; i++) {
      /* Keeps the compiler from seeing that the products are all the same. */
      __asm__ volatile("" : VECTOR_REGISTER (x), VECTOR_REGISTER (sums[i]));
      sums[i] = dot (operands, sums[i], x, w);
      __asm__ volatile("" : VECTOR_REGISTER (w), VECTOR_REGISTER (sums[i]));
    }
  }
  return (double) repeats * CHAINS * LANES * (operands == OPERANDS_BYTES ? 4 : 1);
}
