/* Tells a camera that travels from one that is fixed and sways, by the fruit's shifts. */
#pragma once

#include "base/box.h"

/* Zeroed memory is a camera that has not moved. Lengths are in frames. */
typedef struct {
  FruitPoint
      stride; /* the shifts since the last whole stride, fading so that noise never adds up */
  FruitPoint place, low, high; /* the sum of whole strides, and its extremes */
  float still_time;            /* since the last of them */
  gboolean has_travelled;
} FruitOdometer;

void fruit_odometer_update (FruitOdometer *self, FruitPoint shift, float dt);

/* Whether it has stood for so long that any new track is more likely a flicker than a fruit. */
gboolean fruit_odometer_is_parked (const FruitOdometer *self);
