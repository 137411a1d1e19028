/* The tuned engine's inner loops: one table for each instruction set, all made from template.h.
 *
 * A map is stored in planes of 16 channels, a pixel's 16 values side by side, as bytes or floats.
 * Every row of a plane has FRUIT_ROW_MARGIN zero pixels at either end, so no kernel tests for an
 * edge. Nothing here uses GLib, so that the harness cross-builds with a bare compiler. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/cpu.h"

#define FRUIT_PLANE_CHANNELS 16
#define FRUIT_ROW_MARGIN 4

/* Kernels work on whole tiles, whose widths all divide this. They may overwrite, and read, pixels
 * up to the next multiple of it, and read FRUIT_ROW_MARGIN further. */
#define FRUIT_TILE_MULTIPLE 12

/* The unit of multiplication is a 32-bit word of input (one float, two shorts or four bytes), which
 * meets a word of weights for each of a plane's 16 output channels. */
#define FRUIT_WORD_BYTES 4
#define FRUIT_WEIGHT_ROW_BYTES (FRUIT_PLANE_CHANNELS * FRUIT_WORD_BYTES)

/* Winograd's F(4x4, 3x3): 36 products for 16 pixels, where direct convolution takes 144. */
#define FRUIT_WINOGRAD_OUT 4
#define FRUIT_WINOGRAD_IN 6
#define FRUIT_WINOGRAD_POINTS (FRUIT_WINOGRAD_IN * FRUIT_WINOGRAD_IN)

/* Takes a filter's three taps to the six points, along either axis. */
static const float fruit_winograd_filter_transform[FRUIT_WINOGRAD_IN][3] = {
  { 1 / 4.0f, 0, 0 },
  { -1 / 6.0f, -1 / 6.0f, -1 / 6.0f },
  { -1 / 6.0f, 1 / 6.0f, -1 / 6.0f },
  { 1 / 24.0f, 1 / 12.0f, 1 / 6.0f },
  { 1 / 24.0f, -1 / 12.0f, 1 / 6.0f },
  { 0, 0, 1 },
};

typedef enum {
  FRUIT_STORAGE_U8,
  FRUIT_STORAGE_F32,
  FRUIT_N_STORAGES,
} FruitStorage;

static inline int
fruit_pixel_bytes (FruitStorage storage)
{
  return FRUIT_PLANE_CHANNELS * (storage == FRUIT_STORAGE_U8 ? 1 : (int) sizeof (float));
}

/* One call's work: a row of output, or four for Winograd. Each kernel reads the fields it needs. */
typedef struct {
  /* Pixel 0 of the input, as [plane][row of the window]. Convolutions extend this with
   * [column of the window], each pointer shifted to where that column starts. */
  const uint8_t *const *taps;
  int n_taps;
  int kernel, stride, padding;
  int pixel_bytes; /* of the input */
  int words;       /* used in each input pixel */

  /* Direct: [output plane][tap][word], bytes or floats. Neighbouring bytes, in pairs, add up to at
   * most 128 in size, or vpmaddubsw would saturate.
   * Winograd: [output plane][point][input plane][word], shorts or floats. */
  const void *weights;
  const float *scale; /* per output channel; for Winograd, [output plane][point][channel] */
  const float *bias;
  float floor; /* of float output: 0 for a ReLU, else minus infinity. Bytes stop at 0 anyway */

  uint8_t *out[FRUIT_WINOGRAD_OUT];
  FruitStorage out_storage;
  ptrdiff_t out_plane_bytes;
  int n_out_planes;
  int width; /* of the output */

  uint8_t *scratch; /* 64-byte aligned, of the sizes below */
} FruitRowJob;

static inline size_t
fruit_winograd_scratch_bytes (int n_in_planes)
{
  const size_t points = (size_t) FRUIT_WINOGRAD_POINTS * (FRUIT_TILE_MULTIPLE + 1) * 64;

  /* The transformed input; two planes of products; and the pointers to the former. */
  return (n_in_planes + 2) * points + n_in_planes * sizeof (void *);
}

static inline size_t
fruit_max_pool_scratch_bytes (int in_width, int kernel)
{
  return (size_t) (in_width + kernel + 2 * FRUIT_TILE_MULTIPLE) * 64;
}

typedef void (*FruitRowKernel) (const FruitRowJob *job);

/* The arrays go by the input's storage. */
typedef struct {
  FruitRowKernel conv[FRUIT_N_STORAGES];
  /* A 1x1 convolution g of x, written as x + sigmoid (g) * x. In bytes it is halved, to fit. */
  FruitRowKernel gate[FRUIT_N_STORAGES];
  FruitRowKernel winograd[FRUIT_N_STORAGES];
  FruitRowKernel affine[FRUIT_N_STORAGES]; /* x * scale + bias */
  FruitRowKernel leak;                     /* of floats: x, times `scale` where it is negative */
  FruitRowKernel max_pool[FRUIT_N_STORAGES];
  FruitRowKernel upsample[FRUIT_N_STORAGES];
  FruitRowKernel unpack_image; /* RGBx bytes to a plane of floats in [0, 1] */

  /* Multiplies in registers alone, and returns the multiply-accumulates done. */
  double (*peak[FRUIT_N_STORAGES]) (int repeats);

  /* What the direct kernels subtract from each input byte; the bias must make up for it. */
  int byte_offset;
  bool bytes_are_faster;    /* than floats */
  bool bytes_suit_winograd; /* four times fewer products of shorts beat the products of bytes */
} FruitKernels;

/* The CPU must support `isa`. */
const FruitKernels *fruit_kernels_get (FruitIsa isa);

extern const FruitKernels fruit_kernels_generic, fruit_kernels_avx2, fruit_kernels_avx_vnni,
    fruit_kernels_avx512, fruit_kernels_neon, fruit_kernels_neon_dot;
