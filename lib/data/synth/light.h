/* The light at a place in a picture, as far as its mean colour tells. */
#pragma once

#include <fruitdet/frame.h>

#include "base/box.h"

/* Red, green and blue from 0 to 255. All are 0 if it is unknown. */
typedef struct {
  float channels[3];
} FruitLight;

/* In an RGB frame, just outside a box. */
FruitLight fruit_light_around (const FruitFrame *frame, const FruitBox *box);

/* 0 for the same light or if `a` is unknown, and about 1 for twice the brightness or another hue.
 */
float fruit_light_compare (FruitLight a, FruitLight b);

/* The factors that move a thing's colours from one light toward another. */
void fruit_light_find_gains (FruitLight from, FruitLight to, float gains[3]);
