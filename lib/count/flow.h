/* How the picture as a whole moved, from small grey copies of two frames. */
#pragma once

#include "image/scaler.h"

typedef struct FruitFlow FruitFlow;

FruitFlow *fruit_flow_new (void);
void fruit_flow_free (FruitFlow *self);

/* The shift since the frame of the call before, in pixels. FALSE if that or this `frame` is NULL,
 * or the pictures are too plain or too unlike to tell. */
gboolean fruit_flow_update (FruitFlow *self, const FruitFrame *frame, FruitPoint *shift);
