/* Non-maximum suppression across classes, since one fruit must never count under two names. */
#pragma once

#include "base/grid.h"

/* A box before it is named. */
typedef struct {
  FruitBox box;
  float confidence;
  guint16 head, anchor, x, y; /* where its class logits are */
} FruitCandidate;

typedef struct FruitSuppressor FruitSuppressor;

FruitSuppressor *fruit_suppressor_new (void);
void fruit_suppressor_free (FruitSuppressor *self);

/* Leaves, best first, the candidates that no better one kept overlaps by over `iou_threshold`. */
void fruit_suppressor_run (FruitSuppressor *self, GArray *candidates, float iou_threshold);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitSuppressor, fruit_suppressor_free)
