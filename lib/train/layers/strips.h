/* Lays out a shard's strips in memory. */
#pragma once

#include "train/layers/layer.h"

/* The node has no layer, and its sheets are its inputs'. */
gboolean fruit_node_is_view (const FruitGraph *graph, const FruitNode *node);

/* A norm that alone reads a convolution turns its own gradients into that one's. */
gboolean fruit_node_is_in_place (const FruitGraph *graph, const FruitNode *node);

/* One strip for each node. `blocks` takes the memory, to be freed with g_free(). */
FruitStrip *fruit_strips_new (const FruitGraph *graph, int n_images, int width, int height,
                              GPtrArray *blocks);
