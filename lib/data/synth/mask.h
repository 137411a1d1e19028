/* The shape that a cut leaves: a byte for each pixel, 1 inside and 0 outside. */
#pragma once

#include "base/box.h"

typedef struct {
  guint8 *pixels;
  int width, height;
} FruitMask;

/* Keeps only the largest piece, and fills its holes. */
void fruit_mask_tidy (FruitMask self);

/* Counts the pixels of at least `level`, and finds the rectangle around them. They may lie `step`
 * bytes apart, as the alpha of a picture does. */
int fruit_mask_measure (FruitMask self, int step, int level, FruitRect *extent);

/* A blurred copy from 0 to 255, which the caller frees. */
guint8 *fruit_mask_blur (FruitMask self);
