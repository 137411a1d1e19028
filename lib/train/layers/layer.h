/* One operation of a graph, forward and backward, on a batch.
 *
 * A batch is cut into shards, and a thread takes a shard through the graph. There, a node's maps
 * lie side by side in a strip, so that even the smallest make rows long enough for the engine's
 * kernels. As in the engine, channels come in planes of 16. Everything between and around the maps
 * is zero and stays so, which pads them. */
#pragma once

#include "engine/kernels/kernels.h"
#include "train/vectorise.h"
#include "train/weights.h"

#define LANES FRUIT_PLANE_CHANNELS

/* A plane of a strip. A concatenation shares its inputs' sheets. */
typedef struct {
  float *values, *gradients;
  gboolean has_gradients; /* else they are an earlier step's, and count as zero */
} FruitSheet;

typedef struct {
  int width, height, n_images;
  int pitch;         /* in pixels, from one image to the next */
  gssize pixel, row; /* in floats. A pixel is LANES, or four for an image that convolutions read */
  int n_sheets;
  FruitSheet **sheets;
} FruitStrip;

typedef struct {
  int index;
  FruitStrip *strips; /* per node */
  guint8 *scratch;
} FruitShard;

typedef struct FruitLayer FruitLayer;
typedef void (*FruitShardFunc) (FruitLayer *self, const FruitShard *shard);

/* Any of these may be NULL. */
typedef struct {
  /* Sets `n_sums`, `scratch_bytes` and `state`. It is shown the longest shard. */
  FruitShardFunc init;
  void (*prepare) (FruitLayer *self); /* before each pass, as the weights have changed */
  /* Every shard measures before any goes on, which is how a norm sees the whole batch. */
  FruitShardFunc measure, forward;
  FruitShardFunc measure_gradients, backward; /* adds to the inputs' gradients and to the sums */
  /* Turns the sums, totalled over the shards, into the gradients of the parameters. */
  void (*finish) (FruitLayer *self, const float *sums);
} FruitLayerClass;

struct FruitLayer {
  const FruitLayerClass *class;
  const FruitGraph *graph;
  const FruitNode *node;
  int index, batch, n_shards;
  float *params[4], *gradients[4];
  gboolean is_frozen;   /* a norm uses its running statistics */
  gboolean is_in_place; /* its input's gradients are its own memory, to be replaced */

  gsize n_sums, scratch_bytes;
  float *sums;    /* [shard][n_sums], zero before each backward pass */
  gpointer state; /* from fruit_layer_allocate() */
};

extern const FruitLayerClass fruit_conv_layer, fruit_norm_layer, fruit_leak_layer, fruit_gate_layer,
    fruit_add_layer, fruit_join_layer, fruit_max_pool_layer, fruit_filter_layer,
    fruit_resample_layer;

static inline gpointer
fruit_layer_allocate (gsize bytes)
{
  return g_aligned_alloc0 (1, MAX (bytes, 1), 64);
}

static inline const FruitStrip *
fruit_layer_input (const FruitLayer *self, const FruitShard *shard, int input)
{
  return &shard->strips[self->node->inputs[input]];
}

static inline const FruitStrip *
fruit_layer_output (const FruitLayer *self, const FruitShard *shard)
{
  return &shard->strips[self->index];
}

static inline float *
fruit_layer_sums (const FruitLayer *self, int shard)
{
  return self->sums + shard * self->n_sums;
}

static inline gssize
fruit_strip_at (const FruitStrip *self, int image, int x, int y)
{
  return y * self->row + ((gssize) image * self->pitch + x) * self->pixel;
}

/* Declares `at`, which visits each pixel of the strip's maps, and `run`, which counts their rows,
 * image by image. */
#define FOR_PIXELS(strip)                                                                          \
  for (gssize run = 0, n_runs = (gssize) (strip)->height * (strip)->n_images,                      \
              run_floats = (gssize) (strip)->width * LANES,                                        \
              pitch_floats = (gssize) (strip)->pitch * LANES;                                      \
       run < n_runs; run++)                                                                        \
    for (gssize at = run * pitch_floats, end = at + run_floats; at < end; at += LANES)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `c` */
#define FOR_LANES(c) FRUIT_SIMD for (int c = 0; c < LANES; c++)
