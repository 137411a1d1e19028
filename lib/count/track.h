/* One fruit's place and size, and how well a box fits them.
 *
 * Fruit hangs still and the camera moves, so a track has no speed of its own to speak of. It moves
 * with the field that all fruit shares, times a factor for its depth, and a Kalman filter learns
 * that factor. This is what carries a hidden fruit through a stop, or off the screen and back. */
#pragma once

#include <math.h>

#include "base/box.h"

/* No box further from a track than this many of its sizes is ever taken for it. */
#define FRUIT_TRACK_MAX_REACH 5

typedef struct {
  float place, drift, parallax; /* the centre; pixels a second; a share of the field */
  float pp, pd, px, dd, dx, xx; /* their covariance */
  float size;
  int cut; /* as a sighting's, until the fruit has been seen whole */
} FruitTrackAxis;

typedef struct {
  FruitTrackAxis axes[2];
  guint serial; /* from birth */
  guint id;     /* from confirmation; else 0 */
  guint hits;
  gboolean was_strong; /* some box of it passed the threshold */
  float evidence;
  float hidden_time; /* since it was seen, counting only while in view */
  float unseen_time, age;
  float confidence;
  GQuark label;
  int label_id, label_lead;
} FruitTrack;

/* A detector's box, prepared for comparison. */
typedef struct {
  float centre[2], size[2];
  /* 1 if the frame's edge cuts its low end, -1 if its high end: the other end is the true one. */
  int cut[2];
  float strength; /* confidence from -1 to 1, with 0 at the threshold */
  float age;      /* 0 for a box; for a young track that stands as a sighting, its age */
} FruitSighting;

/* Where a track would be after a step of the field, and the variance of that. */
typedef struct {
  float place[2], variance[2];
} FruitForecast;

FruitSighting fruit_sighting_new (const FruitObject *object, const FruitBox *view, float threshold);

FruitSighting fruit_track_to_sighting (const FruitTrack *self);

void fruit_track_start (FruitTrack *self, const FruitSighting *sighting);

/* `step` is the field at the track, and `step_variance` the doubt about it. */
FruitForecast fruit_track_forecast (const FruitTrack *self, FruitPoint step, float step_variance,
                                    float dt);
void fruit_track_advance (FruitTrack *self, FruitPoint step, float step_variance, float dt);
void fruit_track_correct (FruitTrack *self, const FruitSighting *sighting);
void fruit_track_rescale (FruitTrack *self, FruitPoint factor);

/* Widens the doubt about its place to what a recall allows. */
void fruit_track_loosen (FruitTrack *self);

/* How far the sighting lies from `place` along an axis, by the edges that both can vouch for. */
float fruit_track_offset (const FruitTrack *self, const FruitSighting *sighting, int axis,
                          float place);

/* The cost of the difference in size, in nats. */
float fruit_track_size_cost (const FruitTrack *self, const FruitSighting *sighting);

/* The log odds that the sighting is this fruit and not another. */
float fruit_track_score (const FruitTrack *self, const FruitForecast *forecast,
                         const FruitSighting *sighting);

/* How far from the forecast a sighting is worth scoring. */
float fruit_track_reach (const FruitTrack *self, const FruitForecast *forecast);

static inline FruitPoint
fruit_track_centre (const FruitTrack *self)
{
  return (FruitPoint){ self->axes[0].place, self->axes[1].place };
}

static inline float
fruit_track_size (const FruitTrack *self)
{
  return (self->axes[0].size + self->axes[1].size) / 2;
}

/* Most of the tracks kept are far off the screen, and this spares them the rest of the work. */
static inline gboolean
fruit_track_is_out_of_reach (const FruitTrack *self, float width, float height, float step)
{
  const float reach = FRUIT_TRACK_MAX_REACH * fruit_track_size (self) + 2 * step;

  return fabsf (self->axes[0].place - width / 2) > width / 2 + reach ||
         fabsf (self->axes[1].place - height / 2) > height / 2 + reach;
}
