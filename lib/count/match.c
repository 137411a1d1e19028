#include "count/match.h"

#include <string.h>

/* Keeps a heap of boxes on one spot from taking quadratic time. */
#define MAX_SIGHTINGS_PER_TRACK 256

void
fruit_matcher_init (FruitMatcher *self)
{
  *self = (FruitMatcher){
    .sightings = g_array_new (FALSE, FALSE, sizeof (FruitSighting)),
    .pairs = g_array_new (FALSE, FALSE, sizeof (FruitPair)),
    .centres = g_array_new (FALSE, FALSE, sizeof (FruitPoint)),
    .candidates = g_array_new (FALSE, FALSE, sizeof (FruitPair)),
    .taken = g_array_new (FALSE, FALSE, sizeof (guint8)),
  };
}

void
fruit_matcher_clear (FruitMatcher *self)
{
  g_array_unref (self->sightings);
  g_array_unref (self->pairs);
  g_array_unref (self->centres);
  g_array_unref (self->candidates);
  g_array_unref (self->taken);
  fruit_grid_clear (&self->grid);
  fruit_ranking_clear (&self->ranking);
}

void
fruit_matcher_index (FruitMatcher *self)
{
  FruitPoint *centres = (FruitPoint *) g_array_set_size (self->centres, self->sightings->len)->data;

  for (guint i = 0; i < self->sightings->len; i++) {
    const float *centre = fruit_matcher_get_sighting (self, i)->centre;

    centres[i] = (FruitPoint){ centre[0], centre[1] };
  }
  fruit_grid_build (&self->grid, centres, self->sightings->len);
}

static void
add_candidates (FruitMatcher *self, const FruitTrack *track, guint index, const FruitField *field,
                const FruitForecast *forecast)
{
  const FruitPoint place = { forecast->place[0], forecast->place[1] };
  const float reach = fruit_track_reach (track, forecast);

  if (place.x < -reach || place.y < -reach || place.x > field->width + reach || place.y > field->height + reach)
    return;

  FruitGridWalk walk = fruit_grid_walk (&self->grid, place, reach);
  for (guint sighting, n = 0; n < MAX_SIGHTINGS_PER_TRACK && fruit_grid_next (&walk, &sighting); n++) {
    const FruitPair pair = { fruit_track_score (track, forecast, fruit_matcher_get_sighting (self, sighting)), index, sighting };

    if (pair.score > 0)
      g_array_append_val (self->candidates, pair);
  }
}

float
fruit_matcher_run (FruitMatcher *self, const FruitTrack *tracks, guint n_tracks, const FruitField *field,
                   float field_variance, float dt)
{
  g_array_set_size (self->candidates, 0);
  g_array_set_size (self->pairs, 0);
  for (guint i = 0; i < n_tracks; i++) {
    const FruitPoint step = fruit_field_at (field, fruit_track_centre (&tracks[i]));
    const FruitForecast forecast = fruit_track_forecast (&tracks[i], step, field_variance, dt);

    add_candidates (self, &tracks[i], i, field, &forecast);
  }
  if (self->candidates->len == 0)
    return 0;

  const FruitPair *candidates = (const FruitPair *) self->candidates->data;
  const guint *order = fruit_rank (&self->ranking, &candidates->score, sizeof *candidates, self->candidates->len);
  guint8 *track_is_taken = (guint8 *) g_array_set_size (self->taken, n_tracks + self->sightings->len)->data;
  guint8 *sighting_is_taken = track_is_taken + n_tracks;
  float total = 0;

  memset (track_is_taken, FALSE, self->taken->len);
  for (guint i = 0; i < self->candidates->len; i++) {
    const FruitPair *pair = &candidates[order[i]];

    if (track_is_taken[pair->track] || sighting_is_taken[pair->sighting])
      continue;
    track_is_taken[pair->track] = sighting_is_taken[pair->sighting] = TRUE;
    total += pair->score;
    g_array_append_vals (self->pairs, pair, 1);
  }
  return total;
}
