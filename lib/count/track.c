#include "count/track.h"

#include <math.h>

/* Deviations. Lengths are in sizes of the fruit. */
#define PLACE_NOISE T (PLACE_NOISE, 0.07f)
#define SIZE_NOISE T (SIZE_NOISE, 0.1f)
#define SIZE_CHANGE T (SIZE_CHANGE, 0.1f)   /* in a second unseen */
#define SWAY T (SWAY, 0.06f)          /* in a second */
#define DRIFT T (DRIFT, 0.2f)          /* a second */
#define STEP_NOISE T (STEP_NOISE, 0.03f)     /* over one size of travel */
#define PARALLAX T (PARALLAX, 0.12f)
#define PARALLAX_CHANGE T (PARALLAX_CHANGE, 0.01f) /* over one size of travel */

#define DRIFT_SECONDS T (DRIFT_SECONDS, 1.0f)
#define SIZE_GAIN T (SIZE_GAIN, 0.3f)
#define EDGE_MARGIN 0.08f

/* Log odds: of a perfect match, and against a track that is hidden or unproven. */
#define MATCH_ODDS T (MATCH_ODDS, 5.0f)
#define RECALL_ODDS T (RECALL_ODDS, 8.0f)
#define HIDDEN_COST T (HIDDEN_COST, 1.0f)
#define TENTATIVE_COST T (TENTATIVE_COST, 1.0f)
#define WEAK_COST T (WEAK_COST, 2.0f)

/* Leaves cut boxes in ways that no bell curve allows, so errors follow Student's t. */
#define DEGREES_OF_FREEDOM T (DOF, 6.0f)
#define MAX_DEVIATIONS T (MAX_DEV, 5.0f)
#define MAX_REACH T (MAX_REACH, 4.0f) /* sizes */

static float
square (float x)
{
  return x * x;
}

static float
robust_cost (float squared_deviations)
{
  return (DEGREES_OF_FREEDOM + 2) / 2 * logf (1 + squared_deviations / DEGREES_OF_FREEDOM);
}

FruitSighting
fruit_sighting_new (const FruitObject *object, const FruitBox *view, float threshold)
{
  const FruitBox *box = &object->box;
  const float low[2] = { box->x - view->x, box->y - view->y }, extent[2] = { view->width, view->height };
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

  return (FruitSighting){ { x->place, y->place }, { x->size, y->size }, { x->cut, y->cut }, .age = self->age };
}

void
fruit_track_start (FruitTrack *self, const FruitSighting *sighting)
{
  const float size = (sighting->size[0] + sighting->size[1]) / 2;

  for (int i = 0; i < 2; i++) {
    self->axes[i] = (FruitTrackAxis){
      .place = sighting->centre[i],
      .pp = square (PLACE_NOISE * size),
      .dd = square (DRIFT * size),
      .xx = square (PARALLAX),
      .size = sighting->size[i],
      .cut = sighting->cut[i],
    };
  }
}

static inline FruitTrackAxis
advance_axis (FruitTrackAxis a, float step, float travel, float size, float dt)
{
  const float fade = DRIFT_SECONDS / (DRIFT_SECONDS + dt);
  const float pd = a.pd + dt * a.dd + step * a.dx, px = a.px + dt * a.dx + step * a.xx;

  a.place += (1 + a.parallax) * step + a.drift * dt;
  a.drift *= fade;
  a.pp += dt * (a.pd + pd) + step * (a.px + px) + square (size) * (square (SWAY) * dt + square (STEP_NOISE) * travel);
  a.pd = fade * pd;
  a.px = px;
  a.dd = square (fade) * a.dd + (1 - square (fade)) * square (DRIFT * size);
  a.dx *= fade;
  a.xx = MIN (a.xx + square (PARALLAX_CHANGE) * travel, square (PARALLAX));
  return a;
}

static inline void
advance_axes (const FruitTrack *self, FruitPoint step, float step_variance, float dt, FruitTrackAxis axes[2])
{
  const float size = fruit_track_size (self), travel = (fabsf (step.x) + fabsf (step.y)) / size;

  axes[0] = advance_axis (self->axes[0], step.x, travel, size, dt);
  axes[1] = advance_axis (self->axes[1], step.y, travel, size, dt);
  axes[0].pp += step_variance;
  axes[1].pp += step_variance;
}

FruitForecast
fruit_track_forecast (const FruitTrack *self, FruitPoint step, float step_variance, float dt)
{
  const float noise = square (PLACE_NOISE * fruit_track_size (self));
  FruitTrackAxis axes[2];

  advance_axes (self, step, step_variance, dt, axes);
  return (FruitForecast){ { axes[0].place, axes[1].place }, { axes[0].pp + noise, axes[1].pp + noise } };
}

void
fruit_track_advance (FruitTrack *self, FruitPoint step, float step_variance, float dt)
{
  advance_axes (self, step, step_variance, dt, self->axes);
}

static int
shared_cut (const FruitTrack *self, const FruitSighting *sighting, int axis)
{
  return sighting->cut[axis] ? sighting->cut[axis] : self->axes[axis].cut;
}

float
fruit_track_offset (const FruitTrack *self, const FruitSighting *sighting, int axis, float place)
{
  return sighting->centre[axis] - place + shared_cut (self, sighting, axis) * (sighting->size[axis] - self->axes[axis].size) / 2;
}

void
fruit_track_correct (FruitTrack *self, const FruitSighting *sighting)
{
  const float noise = square (PLACE_NOISE * fruit_track_size (self));

  for (int i = 0; i < 2; i++) {
    FruitTrackAxis *a = &self->axes[i];
    const float offset = fruit_track_offset (self, sighting, i, a->place), growth = sighting->size[i] - a->size;
    const float variance = a->pp + noise + (shared_cut (self, sighting, i) ? 0 : square (T (GROWTH, 0.25f) * growth));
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

    *a = (FruitTrackAxis){ a->place * f, a->drift * f, a->parallax, a->pp * f * f, a->pd * f * f, a->px * f,
                           a->dd * f * f, a->dx * f, a->xx, a->size * f, a->cut };
  }
}

void
fruit_track_loosen (FruitTrack *self)
{
  for (int i = 0; i < 2; i++)
    self->axes[i].pp = square (T (LOOSEN, 1.5f)) * self->axes[i].pp + square (T (LOOSEN_BASE, 0.1f) * fruit_track_size (self));
}

float
fruit_track_size_cost (const FruitTrack *self, const FruitSighting *sighting)
{
  const float variance = square (SIZE_NOISE) + square (SIZE_CHANGE) * MIN (self->unseen_time, T (SIZE_SECONDS, 2.0f));
  float sum = 0;

  for (int i = 0; i < 2; i++) {
    const float own = self->axes[i].size, change = 2 * (sighting->size[i] - own) / (sighting->size[i] + own);
    const gboolean is_explained = change < 0 ? sighting->cut[i] : self->axes[i].cut;

    sum += is_explained ? 1 : square (change) / variance;
  }
  return robust_cost (sum);
}

float
fruit_track_score (const FruitTrack *self, const FruitForecast *forecast, const FruitSighting *sighting)
{
  float distance = 0;

  for (int i = 0; i < 2; i++)
    distance += square (fruit_track_offset (self, sighting, i, forecast->place[i])) / forecast->variance[i];
  /* Two tracks that were seen together are two fruit. */
  if (distance > square (MAX_DEVIATIONS) || self->unseen_time < sighting->age)
    return -INFINITY;

  const float area = square (fruit_track_size (self));
  const float vagueness = logf (forecast->variance[0] / area * forecast->variance[1] / area) / 2;
  return (sighting->age > 0 ? RECALL_ODDS : MATCH_ODDS) - robust_cost (distance) - vagueness - fruit_track_size_cost (self, sighting) -
         (self->hidden_time > 0 ? HIDDEN_COST : 0) - (self->id ? 0 : TENTATIVE_COST) +
         WEAK_COST * MIN (sighting->strength, 0);
}

float
fruit_track_reach (const FruitTrack *self, const FruitForecast *forecast)
{
  const float size = MAX (self->axes[0].size, self->axes[1].size);
  const float spread = MAX_DEVIATIONS * sqrtf (MAX (forecast->variance[0], forecast->variance[1]));

  return MIN (spread, MAX_REACH * size) + size / 2;
}
