/* Finds the field by registering the constellation of fruit. At tractor speed a fruit moves more
 * than its own width between frames and look-alikes are everywhere, so no pair can be trusted
 * alone: pairs vote for shifts, and each likely shift is refined and judged by how much of the
 * frame it explains. */
#pragma once

#include "count/match.h"

typedef struct {
  FruitField field;     /* the latest step */
  float variance;       /* of its shift */
  gboolean is_measured; /* else it is the step expected */
  gboolean is_lost;     /* many fruit were and are in view, and none of it fits */

  FruitField velocity;  /* the field, a second */
  float speed_variance; /* of its shift */
  float surprise;       /* the mean square by which shifts have missed their forecasts */
  float coasting_time;

  GArray *voters, *votes, *tallies;
  FruitGrid grid;
} FruitMotion;

void fruit_motion_init (FruitMotion *self);
void fruit_motion_clear (FruitMotion *self);

/* Forgets the speed. */
void fruit_motion_restart (FruitMotion *self, int width, int height);

/* The step expected over `dt`. */
FruitField fruit_motion_forecast (const FruitMotion *self, float dt);

/* `image_shift`, if not NULL, is how the picture as a whole moved. */
void fruit_motion_update (FruitMotion *self, const GArray *tracks, FruitMatcher *matcher,
                          const FruitPoint *image_shift, float dt);

/* Whether the camera is thought to stand still. */
gboolean fruit_motion_is_still (const FruitMotion *self);
