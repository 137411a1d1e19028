/* A counter's geometry, in fractions of the frame. */
#pragma once

#include <fruitdet/counter.h>

#include "base/box.h"

#define FRUIT_MAX_CORNERS 32

typedef enum {
  FRUIT_SHAPE_LINE,
  FRUIT_SHAPE_ZONE,
  FRUIT_SHAPE_EXCLUDED,
} FruitShapeRole;

typedef struct {
  FruitShapeRole role;
  GQuark name;
  int n_corners;
  FruitPoint corners[FRUIT_MAX_CORNERS];
} FruitShape;

/* An array of FruitShape: the zones in order, the excluded regions, and the line if there is one.
 * The line runs so that a crossing in the options' direction goes from its negative side. */
GBytes *fruit_shapes_parse (const FruitCounterOptions *options, GError **error);

gboolean fruit_shape_contains (const FruitShape *self, FruitPoint point);

/* -1 or 1. */
int fruit_shape_side_of_line (const FruitShape *line, FruitPoint point);

/* For two points on opposite sides: whether the way between them passes between the line's ends. */
gboolean fruit_shape_line_is_met (const FruitShape *line, FruitPoint from, FruitPoint to);
