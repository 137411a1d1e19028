#include "count/track.h"

#include "base/numbers.h"

/* Deviations, with lengths in sizes of the fruit. These and the other constants of this folder were
 * fitted together: see docs/counting.md. */
#define PLACE_NOISE 0.105f
#define SWAY 0.068f       /* in a second */
#define DRIFT 0.11f       /* a second */
#define STEP_NOISE 0.036f /* over one size of travel, as is PARALLAX_CHANGE */
#define PARALLAX 0.17f
#define PARALLAX_CHANGE 0.008f
#define SIZE_NOISE 0.09f
#define SIZE_CHANGE 0.11f       /* in a second unseen, for up to SIZE_SECONDS */
#define SIZE_CHANGE_AWAY 0.065f /* in a second off the screen, where perspective changes unseen */
#define PLACE_NOISE_OF_GROWTH 0.42f /* a box that changes size has moved its centre too */
#define LOOSENING 1.8f

#define DRIFT_SECONDS 0.68f
#define SIZE_SECONDS 0.27f
#define MAX_SECONDS_AWAY 5
#define WEAK_SECONDS 0.7f /* unseen for longer, a track takes no weak box */
#define SIZE_GAIN 0.7f
#define EDGE_MARGIN 0.08f

/* Log odds: of a perfect match, and against one with something hidden, unproven or weak in it. */
#define MATCH_ODDS 6.3f
#define RECALL_ODDS 8.0f
#define HIDDEN_COST 1.2f
#define TENTATIVE_COST 0.6f
#define WEAK_COST 2.1f

/* Leaves cut boxes in ways that no bell curve allows, so errors follow Student's t. */
#define DEGREES_OF_FREEDOM 6.0f
#define MAX_DEVIATIONS 5.0f

static float
robust_cost (float squared_deviations)
{
  return (DEGREES_OF_FREEDOM + 2) / 2 * logf (1 + squared_deviations / DEGREES_OF_FREEDOM);
}

FruitSighting
fruit_sighting_new (const FruitObject *object, const FruitBox *view, float threshold)
{
  const FruitBox *box = &object->box;
  const float low[2] = { box->x - view->x, box->y - view->y },
              extent[2] = { view->width, view->height };
  const float excess = object->confidence - threshold;
  FruitSighting sighting = {
    .centre = { box->x + box->width / 2, box->y + box->height / 2 },
    .size = { MAX (box->width, 1), MAX (box->height, 1) },
    .strength = excess < 0 ? excess / threshold : excess / MAX (1 - threshold, excess + 1e-6f),
  };

  for (int i = 0; i < 2; i++) {
    const float margin = EDGE_MARGIN * sighting.size[i] + 1;

    sighting.cut[i] = (low[i] < margin) - (low[i] + sighting.size[i] > extent[i] - margin);
  }
  return sighting;
}

FruitSighting
fruit_track_to_sighting (const FruitTrack *self)
{
  const FruitTrackAxis *x = &self->axes[0], *y = &self->axes[1];

  return (FruitSighting){
    { x->place, y->place }, { x->size, y->size }, { x->cut, y->cut }, .age = self->age
  };
}

void
fruit_track_start (FruitTrack *self, const FruitSighting *sighting)
{
  const float size = (sighting->size[0] + sighting->size[1]) / 2;

  for (int i = 0; i < 2; i++) {
    self->axes[i] = (FruitTrackAxis){
      .place = sighting->centre[i],
      .pp = fruit_square (PLACE_NOISE * size),
      .dd = fruit_square (DRIFT * size),
      .xx = fruit_square (PARALLAX),
      .size = sighting->size[i],
      .cut = sighting->cut[i],
    };
  }
}

/* The variance of the place after a step. */
static float
place_variance (const FruitTrackAxis *a, float step, float dt)
{
  return a->pp + dt * (2 * a->pd + dt * a->dd) + step * (2 * (a->px + dt * a->dx) + step * a->xx);
}

static float
place_after (const FruitTrackAxis *a, float step, float dt)
{
  return a->place + (1 + a->parallax) * step + a->drift * dt;
}

static float
process_noise (float size, FruitPoint step, float dt)
{
  return fruit_square (SWAY * size) * dt +
         fruit_square (STEP_NOISE) * size * (fabsf (step.x) + fabsf (step.y));
}

FruitForecast
fruit_track_forecast (const FruitTrack *self, FruitPoint step, float step_variance, float dt)
{
  const FruitTrackAxis *x = &self->axes[0], *y = &self->axes[1];
  const float size = fruit_track_size (self);
  const float noise =
      step_variance + process_noise (size, step, dt) + fruit_square (PLACE_NOISE * size);

  return (FruitForecast){ { place_after (x, step.x, dt), place_after (y, step.y, dt) },
                          { place_variance (x, step.x, dt) + noise,
                            place_variance (y, step.y, dt) + noise } };
}

void
fruit_track_advance (FruitTrack *self, FruitPoint step, float step_variance, float dt)
{
  const float size = fruit_track_size (self),
              noise = step_variance + process_noise (size, step, dt);
  const float fade = DRIFT_SECONDS / (DRIFT_SECONDS + dt),
              travel = (fabsf (step.x) + fabsf (step.y)) / size;

  for (int i = 0; i < 2; i++) {
    FruitTrackAxis *a = &self->axes[i];
    const float along = i == 0 ? step.x : step.y;

    a->place = place_after (a, along, dt);
    a->drift *= fade;
    a->pp = place_variance (a, along, dt) + noise;
    a->pd = fade * (a->pd + dt * a->dd + along * a->dx);
    a->px += dt * a->dx + along * a->xx;
    a->dd = fruit_square (fade) * a->dd + (1 - fruit_square (fade)) * fruit_square (DRIFT * size);
    a->dx *= fade;
    a->xx = MIN (a->xx + fruit_square (PARALLAX_CHANGE) * travel, fruit_square (PARALLAX));
  }
}

static int
shared_cut (const FruitTrack *self, const FruitSighting *sighting, int axis)
{
  return sighting->cut[axis] ? sighting->cut[axis] : self->axes[axis].cut;
}

float
fruit_track_offset (const FruitTrack *self, const FruitSighting *sighting, int axis, float place)
{
  return sighting->centre[axis] - place +
         shared_cut (self, sighting, axis) * (sighting->size[axis] - self->axes[axis].size) / 2;
}

void
fruit_track_correct (FruitTrack *self, const FruitSighting *sighting)
{
  const float noise = fruit_square (PLACE_NOISE * fruit_track_size (self));

  for (int i = 0; i < 2; i++) {
    FruitTrackAxis *a = &self->axes[i];
    const float offset = fruit_track_offset (self, sighting, i, a->place),
                growth = sighting->size[i] - a->size;
    const float variance =
        a->pp + noise +
        (shared_cut (self, sighting, i) ? 0 : fruit_square (PLACE_NOISE_OF_GROWTH * growth));
    const float p = a->pp / variance, d = a->pd / variance, x = a->px / variance;

    a->place += p * offset;
    a->drift += d * offset;
    a->parallax = CLAMP (a->parallax + x * offset, -0.9f, 2);
    a->dd -= d * a->pd;
    a->dx -= d * a->px;
    a->xx -= x * a->px;
    a->pp *= 1 - p;
    a->pd *= 1 - p;
    a->px *= 1 - p;

    if (!shared_cut (self, sighting, i)) {
      a->size += growth * MAX (SIZE_GAIN, 1.0f / (self->hits + 1));
    } else if (a->cut && growth > 0) {
      /* More of it has come into view; the edge that was there stays put. */
      a->place -= a->cut * growth / 2;
      a->size += growth;
    }
    if (!sighting->cut[i])
      a->cut = 0;
  }
}

void
fruit_track_rescale (FruitTrack *self, FruitPoint factor)
{
  for (int i = 0; i < 2; i++) {
    FruitTrackAxis *a = &self->axes[i];
    const float f = i == 0 ? factor.x : factor.y;

    *a = (FruitTrackAxis){ a->place * f,  a->drift * f, a->parallax,   a->pp * f * f,
                           a->pd * f * f, a->px * f,    a->dd * f * f, a->dx * f,
                           a->xx,         a->size * f,  a->cut };
  }
}

void
fruit_track_loosen (FruitTrack *self)
{
  for (int i = 0; i < 2; i++)
    self->axes[i].pp = fruit_square (LOOSENING) * self->axes[i].pp +
                       fruit_square (PLACE_NOISE * fruit_track_size (self));
}

float
fruit_track_size_cost (const FruitTrack *self, const FruitSighting *sighting)
{
  const float time_away = MIN (self->unseen_time - self->hidden_time, MAX_SECONDS_AWAY);
  const float variance = fruit_square (SIZE_NOISE) +
                         fruit_square (SIZE_CHANGE) * MIN (self->unseen_time, SIZE_SECONDS) +
                         fruit_square (SIZE_CHANGE_AWAY) * time_away;
  float sum = 0;

  for (int i = 0; i < 2; i++) {
    const float own = self->axes[i].size,
                change = 2 * (sighting->size[i] - own) / (sighting->size[i] + own);
    const gboolean is_explained = change < 0 ? sighting->cut[i] : self->axes[i].cut;

    sum += is_explained ? 1 : fruit_square (change) / variance;
  }
  return robust_cost (sum);
}

float
fruit_track_score (const FruitTrack *self, const FruitForecast *forecast,
                   const FruitSighting *sighting)
{
  float distance = 0;

  for (int i = 0; i < 2; i++)
    distance += fruit_square (fruit_track_offset (self, sighting, i, forecast->place[i])) /
                forecast->variance[i];
  if (distance > fruit_square (MAX_DEVIATIONS))
    return -INFINITY;
  /* Two tracks that were seen together are two fruit; and some leaf is always near a lost one. */
  if (self->unseen_time < sighting->age ||
      (sighting->strength < 0 && self->unseen_time > WEAK_SECONDS))
    return -INFINITY;

  const float area = fruit_square (fruit_track_size (self));
  const float vagueness = logf (forecast->variance[0] / area * forecast->variance[1] / area) / 2;
  return (sighting->age > 0 ? RECALL_ODDS : MATCH_ODDS) - robust_cost (distance) - vagueness -
         fruit_track_size_cost (self, sighting) - (self->hidden_time > 0 ? HIDDEN_COST : 0) -
         (self->id ? 0 : TENTATIVE_COST) + WEAK_COST * MIN (sighting->strength, 0);
}

float
fruit_track_reach (const FruitTrack *self, const FruitForecast *forecast)
{
  const float size = MAX (self->axes[0].size, self->axes[1].size);
  const float spread = MAX_DEVIATIONS * sqrtf (MAX (forecast->variance[0], forecast->variance[1]));

  return MIN (spread, FRUIT_TRACK_MAX_REACH * size) + size / 2;
}
