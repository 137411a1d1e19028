/* A seeded, drawn orchard row seen by a moving camera, with the truth about its fruit. */
#pragma once

#include <fruitdet/frame.h>

typedef struct {
  double position; /* along the row, in frame widths */
  double time;     /* in seconds, for the next two */
  double shake;    /* in frame heights, up to FRUIT_MAX_SHAKE */
  double wind;     /* 0 to 1 */
  double light;    /* 0 for night, 1 for day */
} FruitShot;

#define FRUIT_MAX_SHAKE 0.05

typedef struct FruitOrchard FruitOrchard;

/* `density` is the mean number of fruit along one frame height of row. */
FruitOrchard *fruit_orchard_new (guint32 seed, double density);
void fruit_orchard_free (FruitOrchard *self);

/* The fruit of which at least half shows in a frame of this size. The result lasts until the next
 * call. It depends only on the seed, the density, the size and the shot. */
FruitDetections *fruit_orchard_shoot (FruitOrchard *self, const FruitShot *shot, int width,
                                      int height);

/* Draws the last shot into a BGRX frame of its size. */
void fruit_orchard_draw (FruitOrchard *self, const FruitFrame *frame);

/* The distinct fruit of all shots so far. */
guint fruit_orchard_get_total (const FruitOrchard *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitOrchard, fruit_orchard_free)
