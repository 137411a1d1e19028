/* A convolution's weights in the orders that the engine's kernels read. */
#pragma once

#include "train/layers/layer.h"
#include "train/layers/outer.h"

typedef struct {
  const FruitKernels *kernels;
  FruitOuterKernel outer;
  int inputs, outputs; /* channels */
  int n_in, n_out;     /* planes */
  int n_taps;
  int words; /* floats in a pixel of input */
  gboolean is_winograd;

  float *direct;     /* [output plane][input plane][tap][input word][output lane] */
  float *transposed; /* [tap][input plane][output plane][output word][input lane] */
  float *winograd, *winograd_transposed;
  float *bias;
  float *ones, *zeros; /* the kernels' scale, and their bias where there is none */
} FruitFilters;

/* Sets aside the memory behind the pointers of `shape`, in one block with a copy of it. */
FruitFilters *fruit_filters_new (const FruitFilters *shape);

/* The floats in `direct`. */
gsize fruit_filters_size (const FruitFilters *self);

/* `weights` are in OIHW order. `bias` may be NULL. */
void fruit_filters_pack (FruitFilters *self, const float *weights, const float *bias);

/* From the order of `direct` back to OIHW. */
void fruit_filters_unpack (const FruitFilters *self, const float *packed, float *weights);
