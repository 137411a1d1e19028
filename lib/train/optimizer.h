/* AdamW, with Muon for the hidden convolutions if asked. */
#pragma once

#include "train/weights.h"

typedef struct {
  FruitWeights *weights;
  gboolean uses_muon;
  float decay; /* of the convolutions' weights */
  int threads;
  float *moments; /* the gradients' running means, and then their squares' */
} FruitOptimizer;

/* The weights must outlive it. */
FruitOptimizer *fruit_optimizer_new (FruitWeights *weights, gboolean uses_muon, float decay,
                                     int threads);
void fruit_optimizer_free (FruitOptimizer *self);

/* `step` counts from 0. */
void fruit_optimizer_step (FruitOptimizer *self, const float *gradients, int step, float rate);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitOptimizer, fruit_optimizer_free)
