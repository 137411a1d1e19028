/* A graph's parameters while they are learnt: one array, so that gradients and an optimiser's
 * moments are arrays of the same shape. */
#pragma once

#include "model/model.h"

typedef struct {
  const FruitGraph *graph;
  gsize *offsets; /* as graph->params */
  gsize size;
  float *values;
} FruitWeights;

/* Freshly drawn. The graph must outlive them. */
FruitWeights *fruit_weights_new (const FruitGraph *graph, guint32 seed);
void fruit_weights_free (FruitWeights *self);

/* Takes over the model's tensors that have the same name and shape. Of a head for other `classes`,
 * it takes the boxes, the confidence and the classes that both know. Returns the share taken. */
double fruit_weights_adopt (FruitWeights *self, const FruitModel *model,
                            const char *const *classes);

void fruit_weights_write (const FruitWeights *self, FruitSafetensorsWriter *file);

/* Where a node's parameter starts, in `values` or in an array of that shape. */
static inline gsize
fruit_weights_offset (const FruitWeights *self, const FruitNode *node, int index)
{
  return self->offsets[node->first_param + index];
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitWeights, fruit_weights_free)
