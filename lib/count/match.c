#include "count/match.h"

/* Keeps a heap of boxes on one spot from taking quadratic time. */
#define MAX_SIGHTINGS_PER_TRACK 256

#define MIN_RAISE 0.05f /* in nats */
#define NOBODY G_MAXUINT

/* A sighting at auction. */
typedef struct {
  float price;
  const FruitPair *holder;
} Lot;

void
fruit_matcher_init (FruitMatcher *self)
{
  *self = (FruitMatcher){
    .sightings = g_array_new (FALSE, FALSE, sizeof (FruitSighting)),
    .pairs = g_array_new (FALSE, FALSE, sizeof (FruitPair)),
    .centres = g_array_new (FALSE, FALSE, sizeof (FruitPoint)),
    .candidates = g_array_new (FALSE, FALSE, sizeof (FruitPair)),
    .starts = g_array_new (FALSE, FALSE, sizeof (guint)),
    .lots = g_array_new (FALSE, TRUE, sizeof (Lot)),
  };
}

void
fruit_matcher_clear (FruitMatcher *self)
{
  g_array_unref (self->sightings);
  g_array_unref (self->pairs);
  g_array_unref (self->centres);
  g_array_unref (self->candidates);
  g_array_unref (self->starts);
  g_array_unref (self->lots);
  fruit_grid_clear (&self->grid);
}

void
fruit_matcher_index (FruitMatcher *self)
{
  FruitPoint *centres = (FruitPoint *) g_array_set_size (self->centres, self->sightings->len)->data;

  self->n_strong = 0;
  for (guint i = 0; i < self->sightings->len; i++) {
    const FruitSighting *sighting = fruit_matcher_get_sighting (self, i);

    centres[i] = (FruitPoint){ sighting->centre[0], sighting->centre[1] };
    self->n_strong += sighting->strength >= 0;
  }
  fruit_grid_build (&self->grid, centres, self->sightings->len);
}

static void
add_candidates (FruitMatcher *self, const FruitTrack *track, guint index, const FruitField *field,
                const FruitForecast *forecast)
{
  const FruitPoint place = { forecast->place[0], forecast->place[1] };
  const float reach = fruit_track_reach (track, forecast);

  if (place.x < -reach || place.y < -reach || place.x > field->width + reach ||
      place.y > field->height + reach)
    return;

  FruitGridWalk walk = fruit_grid_walk (&self->grid, place, reach);
  for (guint sighting, n = 0; n < MAX_SIGHTINGS_PER_TRACK && fruit_grid_next (&walk, &sighting);
       n++) {
    const FruitPair pair = { fruit_track_score (track, forecast,
                                                fruit_matcher_get_sighting (self, sighting)),
                             index, sighting };

    if (pair.score > 0)
      g_array_append_val (self->candidates, pair);
  }
}

/* Bids for the track's best sighting at today's prices. Returns the track that it outbid, or
 * NOBODY. */
static guint
bid (const FruitMatcher *self, guint track)
{
  const guint *starts = &g_array_index (self->starts, guint, track);
  const FruitPair *candidates = (const FruitPair *) self->candidates->data, *choice = NULL;
  Lot *lots = (Lot *) self->lots->data;
  float best = 0, second = 0; /* staying unmatched is worth nothing */

  for (guint i = starts[0]; i < starts[1]; i++) {
    const float value = candidates[i].score - lots[candidates[i].sighting].price;

    second = MAX (second, MIN (value, best));
    if (value > best) {
      best = value;
      choice = &candidates[i];
    }
  }
  if (!choice)
    return NOBODY;

  Lot *lot = &lots[choice->sighting];
  const guint outbid = lot->holder ? lot->holder->track : NOBODY;
  *lot = (Lot){ lot->price + best - second + MIN_RAISE, choice };
  return outbid;
}

float
fruit_matcher_run (FruitMatcher *self, const FruitTrack *tracks, guint n_tracks,
                   const FruitField *field, float field_variance, float dt)
{
  guint *starts = (guint *) g_array_set_size (self->starts, n_tracks + 1)->data;
  const float shift = hypotf (fruit_field_shift (field).x, fruit_field_shift (field).y);
  float total = 0;

  g_array_set_size (self->candidates, 0);
  for (guint i = 0; i < n_tracks; i++) {
    starts[i] = self->candidates->len;
    if (fruit_track_is_out_of_reach (&tracks[i], field->width, field->height, shift))
      continue;

    const FruitPoint step = fruit_field_at (field, fruit_track_centre (&tracks[i]));
    const FruitForecast forecast = fruit_track_forecast (&tracks[i], step, field_variance, dt);
    add_candidates (self, &tracks[i], i, field, &forecast);
  }
  starts[n_tracks] = self->candidates->len;

  /* An auction finds the best total, and takes one pass where, as mostly, nothing is contested. */
  g_array_set_size (g_array_set_size (self->lots, 0), self->sightings->len);
  for (guint i = 0; i < n_tracks; i++) {
    for (guint bidder = i; bidder != NOBODY;)
      bidder = bid (self, bidder);
  }

  g_array_set_size (self->pairs, 0);
  for (guint i = 0; i < self->lots->len; i++) {
    const FruitPair *pair = g_array_index (self->lots, Lot, i).holder;

    if (pair) {
      total += pair->score;
      g_array_append_vals (self->pairs, pair, 1);
    }
  }
  return total;
}
