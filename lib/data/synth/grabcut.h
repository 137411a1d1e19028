/* GrabCut (Rother, Kolmogorov and Blake): parts an object from its background by their colours. */
#pragma once

#include <gdk-pixbuf/gdk-pixbuf.h>

#include "base/box.h"

/* What is known of a pixel. */
typedef enum {
  FRUIT_MARK_BACKGROUND = 0,
  FRUIT_MARK_OBJECT = 1 << 0,
  FRUIT_MARK_GUESSED = 1 << 1, /* with either of the two: open to change */
} FruitMark;

/* Marks for a picture of this size that guess the object to be the rectangle, which must lie within
 * it. A stroke is then a matter of setting some to a sure value. */
guint8 *fruit_grabcut_mark_rectangle (int width, int height, FruitRect rectangle);

typedef struct {
  float smoothness;     /* the cost of parting two neighbours of one colour, in log odds */
  const float *leaning; /* NULL, or each pixel's log odds of being the object whatever its colour */
} FruitGrabCutOptions;

/* Improves the guesses among `marks`, one for each pixel of an RGB picture, row after row.
 * NULL options are the paper's. */
void fruit_grabcut (GdkPixbuf *picture, guint8 *marks, const FruitGrabCutOptions *options);
