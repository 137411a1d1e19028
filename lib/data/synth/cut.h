/* Cuts one thing out of an RGB photo, and judges the cut. Boxes and strokes are in its pixels. */
#pragma once

#include "data/synth/cutouts.h"

typedef struct {
  FruitPoint from, to;
  gboolean is_object;
} FruitStroke;

/* Each gives NULL if the cut is poor. */

/* A fruit that fills its box. */
FruitCutout *fruit_cut_labelled (GdkPixbuf *photo, const FruitBox *box, int class);

/* A fruit that someone drew a rectangle around, with an array of FruitStroke. */
FruitCutout *fruit_cut_marked (GdkPixbuf *photo, const FruitBox *box, const GArray *strokes,
                               int class);

/* Adds to `foliage` up to `n` leaves and branches from around the fruit among `boxes`, an array of
 * FruitBox. */
void fruit_cut_foliage (GdkPixbuf *photo, const GArray *boxes, guint n, GRand *random,
                        GPtrArray *foliage);
