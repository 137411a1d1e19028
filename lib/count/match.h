/* Pairs tracks with one frame's sightings, under a given field. */
#pragma once

#include "base/grid.h"
#include "base/rank.h"
#include "count/field.h"
#include "count/track.h"

typedef struct {
  float score;
  guint track, sighting;
} FruitPair;

typedef struct {
  GArray *sightings; /* of FruitSighting, for the caller to fill */
  FruitGrid grid;    /* over them */
  GArray *pairs;     /* of FruitPair: the result */

  GArray *centres, *candidates, *taken;
  FruitRanking ranking;
} FruitMatcher;

void fruit_matcher_init (FruitMatcher *self);
void fruit_matcher_clear (FruitMatcher *self);

/* After the sightings have changed. */
void fruit_matcher_index (FruitMatcher *self);

/* Best pairs first, each track and each sighting once. Returns the sum of their scores. */
float fruit_matcher_run (FruitMatcher *self, const FruitTrack *tracks, guint n_tracks, const FruitField *field,
                         float field_variance, float dt);

static inline const FruitSighting *
fruit_matcher_get_sighting (const FruitMatcher *self, guint index)
{
  return &g_array_index (self->sightings, FruitSighting, index);
}
