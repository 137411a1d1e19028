/* Runs a graph on a batch, forward to its maps and backward to the gradients of its weights.
 * The results are the same on any number of threads up to four. */
#pragma once

#include "train/weights.h"

typedef struct FruitBackprop FruitBackprop;

/* The weights must outlive it. It fails only if the batch would not fit the machine's memory. */
FruitBackprop *fruit_backprop_new (FruitWeights *weights, int batch, int width, int height,
                                   int threads, GError **error);
void fruit_backprop_free (FruitBackprop *self);

/* Norms then use their running statistics, and leave them as they are. */
void fruit_backprop_freeze_norms (FruitBackprop *self);

/* Calls `func` for each image, on the threads. It may use the next few for that image. */
typedef void (*FruitImageFunc) (gpointer data, int image);
void fruit_backprop_visit (FruitBackprop *self, FruitImageFunc func, gpointer data);

/* Sets a row of the input from its red, green and blue values. */
void fruit_backprop_set_row (FruitBackprop *self, int image, int y, const float *const rgb[3]);

/* A place in a node's map. */
typedef struct {
  int node, image, x, y;
} FruitSpot;

float fruit_backprop_get (const FruitBackprop *self, FruitSpot spot, int channel);

/* Each channel's highest value in the image's map, or zero. */
void fruit_backprop_find_peaks (const FruitBackprop *self, int node, int image, float *peaks);

/* Zero after a forward pass. A loss adds to it, and the backward pass takes it from there. */
float *fruit_backprop_gradient (FruitBackprop *self, FruitSpot spot, int channel);

void fruit_backprop_forward (FruitBackprop *self);

/* Returns the weights' gradients, times `scale`. They last until the next call. */
const float *fruit_backprop_backward (FruitBackprop *self, float scale);

/* Goes back only until this node's gradients are complete. */
void fruit_backprop_backward_to (FruitBackprop *self, int node);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitBackprop, fruit_backprop_free)
