/* Pairs tracks with one frame's sightings, under a given field. */
#pragma once

#include "base/grid.h"
#include "count/field.h"
#include "count/track.h"

typedef struct {
  float score;
  guint track, sighting;
} FruitPair;

typedef struct {
  GArray *sightings; /* of FruitSighting, for the caller to fill */
  FruitGrid grid;    /* over them */
  guint n_strong;    /* of them, those that are not weak */
  GArray *pairs;     /* of FruitPair: the result */

  GArray *centres, *candidates, *starts, *lots;
} FruitMatcher;

void fruit_matcher_init (FruitMatcher *self);
void fruit_matcher_clear (FruitMatcher *self);

/* After the sightings have changed. */
void fruit_matcher_index (FruitMatcher *self);

/* Pairs tracks and sightings one to one, for the highest sum of scores, and returns that. */
float fruit_matcher_run (FruitMatcher *self, const FruitTrack *tracks, guint n_tracks,
                         const FruitField *field, float field_variance, float dt);

static inline const FruitSighting *
fruit_matcher_get_sighting (const FruitMatcher *self, guint index)
{
  return &g_array_index (self->sightings, FruitSighting, index);
}
