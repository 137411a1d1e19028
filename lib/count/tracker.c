/* The life of tracks: birth, confirmation, hiding and expiry. */
#include "count/tracker.h"

#include <math.h>

#include "count/flow.h"
#include "count/interval.h"
#include "count/motion.h"

#define MAX_INTERVAL 2.0f /* across a longer gap, the speed is forgotten */

/* Evidence is a box's strength, plus a credit for being there, times the seconds that it stands
 * for. Counting seconds and not frames makes a total independent of the frame rate. */
#define PRESENCE_CREDIT 0.27f
#define ABSENCE_DEBIT 0.22f
#define MAX_SECONDS_PER_BOX 0.075f
#define CONFIRMING_EVIDENCE 0.034f
#define SOLE_EVIDENCE 0.034f
#define MIN_EVIDENCE (-0.17f)
#define TENTATIVE_SECONDS 1.4f

/* A hidden fruit's box is reported this long, and while its place is known to this share of its
 * size. */
#define PREDICTED_SECONDS 1.0f
#define PREDICTED_DEVIATION 0.17f

/* Off the screen, tracks expire by distance, so that backing up counts nothing twice. */
#define REMEMBERED_FRAMES 4
#define MAX_DEVIATION 12.0f /* in sizes: a track any vaguer could be any fruit */

/* However many fruit come and go, the unseen tracks kept are at most so many for each box. */
#define SPARE_TRACKS_PER_BOX 10
#define SPARE_TRACKS 1000

#define FEW_FRUIT 10
#define MAX_LABEL_LEAD 30

struct FruitTracker {
  FruitTrackerOptions options;
  GArray *tracks; /* oldest first */
  guint last_serial, last_id;
  FruitMatcher matcher;
  GArray *graduates; /* of FruitPair: the tracks that this frame confirms, and their objects */
  GArray *lost, *lost_indices;
  FruitMotion motion;
  FruitFlow *flow;

  double time; /* of the last inferred frame; NAN before the first */
  float interval;
  float usual_boxes; /* the most in a frame, fading slowly */
  FruitBox view;     /* where the detector looks */
  GArray *objects, *serials;
  FruitDetections result;
};

FruitTracker *
fruit_tracker_new (const FruitTrackerOptions *options)
{
  FruitTracker *self = g_new0 (FruitTracker, 1);

  self->tracks = g_array_new (FALSE, FALSE, sizeof (FruitTrack));
  self->objects = g_array_new (FALSE, FALSE, sizeof (FruitObject));
  self->serials = g_array_new (FALSE, TRUE, sizeof (guint));
  self->graduates = g_array_new (FALSE, FALSE, sizeof (FruitPair));
  self->lost = g_array_new (FALSE, FALSE, sizeof (FruitTrack));
  self->lost_indices = g_array_new (FALSE, FALSE, sizeof (guint));
  self->flow = fruit_flow_new ();
  fruit_matcher_init (&self->matcher);
  fruit_motion_init (&self->motion);
  fruit_tracker_set_options (self, options);
  fruit_tracker_reset (self);
  return self;
}

void
fruit_tracker_free (FruitTracker *self)
{
  g_array_unref (self->tracks);
  g_array_unref (self->objects);
  g_array_unref (self->serials);
  g_array_unref (self->graduates);
  g_array_unref (self->lost);
  g_array_unref (self->lost_indices);
  fruit_flow_free (self->flow);
  fruit_matcher_clear (&self->matcher);
  fruit_motion_clear (&self->motion);
  g_free (self);
}

void
fruit_tracker_set_options (FruitTracker *self, const FruitTrackerOptions *options)
{
  self->options = options ? *options : (FruitTrackerOptions) FRUIT_TRACKER_OPTIONS_INIT;
}

void
fruit_tracker_reset (FruitTracker *self)
{
  g_array_set_size (self->tracks, 0);
  fruit_flow_update (self->flow, NULL, NULL);
  self->time = NAN;
  self->interval = FRUIT_DEFAULT_FRAME_INTERVAL;
  self->result.width = self->result.height = 0;
}

guint
fruit_tracker_get_n_tracks (const FruitTracker *self)
{
  return self->tracks->len;
}

const guint *
fruit_tracker_get_serials (const FruitTracker *self)
{
  return (const guint *) self->serials->data;
}

static FruitTrack *
track_at (const FruitTracker *self, guint index)
{
  return &g_array_index (self->tracks, FruitTrack, index);
}

static void
follow_resolution (FruitTracker *self, int width, int height)
{
  if (width == self->result.width && height == self->result.height)
    return;
  for (guint i = 0; i < self->tracks->len; i++)
    fruit_track_rescale (track_at (self, i), (FruitPoint){ (float) width / self->result.width,
                                                           (float) height / self->result.height });
  fruit_motion_restart (&self->motion, width, height);
}

/* How far outside the view a place is, in views; 0 or less inside it. */
static float
distance_outside (const FruitTracker *self, FruitPoint place)
{
  const FruitPoint centre = fruit_box_centre (&self->view);

  return MAX (fabsf (place.x - centre.x) / self->view.width,
              fabsf (place.y - centre.y) / self->view.height) -
         0.5f;
}

static float
place_deviation (const FruitTrack *track)
{
  return sqrtf (MAX (track->axes[0].pp, track->axes[1].pp)) / fruit_track_size (track);
}

/* A majority vote, in which a doubtful label abstains. */
static void
vote_for_label (FruitTrack *track, const FruitObject *object, GQuark doubtful)
{
  if (object->label == doubtful && track->hits > 0)
    return;
  if (track->label_lead == 0) {
    track->label = object->label;
    track->label_id = object->label_id;
  }
  if (object->label != doubtful)
    track->label_lead =
        MIN (track->label_lead + (object->label == track->label ? 1 : -1), MAX_LABEL_LEAD);
}

static void
name_object (FruitObject *object, const FruitTrack *track)
{
  object->track = track->id;
  object->label = track->label;
  object->label_id = track->label_id;
}

/* Where frames are far apart, a fruit may show in only one, and a sure box is enough. */
static gboolean
has_enough_hits (const FruitTracker *self, const FruitTrack *track, float strength)
{
  if (self->options.min_hits > 0)
    return track->hits >= self->options.min_hits;
  return track->hits >= 2 || strength * self->interval >= SOLE_EVIDENCE;
}

static void
credit (FruitTracker *self, FruitTrack *track, guint index, GQuark doubtful)
{
  FruitObject *object = &g_array_index (self->objects, FruitObject, index);
  const float strength = fruit_matcher_get_sighting (&self->matcher, index)->strength;

  vote_for_label (track, object, doubtful);
  track->hits++;
  track->was_strong |= strength >= 0 && object->state == FRUIT_STATE_DETECTED;
  track->hidden_time = track->unseen_time = 0;
  track->confidence = object->confidence;
  track->evidence += (strength + PRESENCE_CREDIT) * MIN (self->interval, MAX_SECONDS_PER_BOX);
  track->evidence = MAX (track->evidence, MIN_EVIDENCE);
  if (!track->id && track->was_strong && has_enough_hits (self, track, strength) &&
      track->evidence >= CONFIRMING_EVIDENCE)
    g_array_append_val (self->graduates,
                        ((FruitPair){ .track = track - track_at (self, 0), .sighting = index }));

  g_array_index (self->serials, guint, index) = track->serial;
  if (track->id)
    name_object (object, track);
}

static void
advance_tracks (FruitTracker *self)
{
  const float dt = self->interval;

  for (guint i = 0; i < self->tracks->len; i++) {
    FruitTrack *track = track_at (self, i);

    fruit_track_advance (track, fruit_field_at (&self->motion.field, fruit_track_centre (track)),
                         self->motion.variance, dt);
    track->unseen_time += dt;
    track->age += dt;
    if (distance_outside (self, fruit_track_centre (track)) <= 0)
      track->hidden_time += dt;
  }
}

static void
credit_sightings (FruitTracker *self)
{
  const GQuark doubtful = g_quark_from_static_string (FRUIT_DOUBTFUL_LABEL);
  const GArray *pairs = self->matcher.pairs;

  for (guint i = 0; i < pairs->len; i++) {
    const FruitPair *pair = &g_array_index (pairs, FruitPair, i);

    fruit_track_correct (track_at (self, pair->track),
                         fruit_matcher_get_sighting (&self->matcher, pair->sighting));
    credit (self, track_at (self, pair->track), pair->sighting, doubtful);
  }
}

/* A weak box's track gets no id unless a strong one follows. It is kept so that a leaf with a long
 * weak past is not counted for one good moment. */
static void
start_tracks (FruitTracker *self)
{
  const GQuark doubtful = g_quark_from_static_string (FRUIT_DOUBTFUL_LABEL);

  for (guint i = 0; i < self->objects->len; i++) {
    if (g_array_index (self->serials, guint, i))
      continue;
    g_array_append_val (self->tracks, ((FruitTrack){ .serial = ++self->last_serial }));

    FruitTrack *track = track_at (self, self->tracks->len - 1);
    fruit_track_start (track, fruit_matcher_get_sighting (&self->matcher, i));
    credit (self, track, i, doubtful);
  }
}

/* A fruit that was hidden or off the screen for long comes back too far from its forecast for one
 * box to be trusted. A proven track near the place is another matter: it takes over the lost one's
 * id. */
static void
recall_lost_tracks (FruitTracker *self)
{
  const FruitField no_step = { self->result.width, self->result.height };
  const FruitPair *graduates = (const FruitPair *) self->graduates->data;
  FruitSighting *sightings =
      (FruitSighting *) g_array_set_size (self->matcher.sightings, self->graduates->len)->data;

  for (guint i = 0; i < self->graduates->len; i++)
    sightings[i] = fruit_track_to_sighting (track_at (self, graduates[i].track));
  fruit_matcher_index (&self->matcher);

  g_array_set_size (self->lost, 0);
  g_array_set_size (self->lost_indices, 0);
  for (guint i = 0; i < self->tracks->len; i++) {
    const FruitTrack *track = track_at (self, i);

    if (track->id && track->unseen_time > 0 &&
        !fruit_track_is_out_of_reach (track, no_step.width, no_step.height, 0)) {
      g_array_append_vals (self->lost, track, 1);
      g_array_append_val (self->lost_indices, i);
      fruit_track_loosen (&g_array_index (self->lost, FruitTrack, self->lost->len - 1));
    }
  }

  fruit_matcher_run (&self->matcher, (const FruitTrack *) self->lost->data, self->lost->len,
                     &no_step, 0, 0);
  for (guint i = 0; i < self->matcher.pairs->len; i++) {
    const FruitPair *pair = &g_array_index (self->matcher.pairs, FruitPair, i);
    FruitTrack *lost = track_at (self, g_array_index (self->lost_indices, guint, pair->track));

    track_at (self, graduates[pair->sighting].track)->id = lost->id;
    lost->id = 0;
    lost->unseen_time = INFINITY;
  }
}

static void
confirm_graduates (FruitTracker *self)
{
  if (self->graduates->len > 0)
    recall_lost_tracks (self);
  for (guint i = 0; i < self->graduates->len; i++) {
    const FruitPair *graduate = &g_array_index (self->graduates, FruitPair, i);
    FruitTrack *track = track_at (self, graduate->track);

    if (!track->id)
      track->id = ++self->last_id;
    name_object (&g_array_index (self->objects, FruitObject, graduate->sighting), track);
  }
  g_array_set_size (self->graduates, 0);
}

static gboolean
has_expired (const FruitTracker *self, const FruitTrack *track)
{
  if (!track->id)
    return track->unseen_time > MAX (TENTATIVE_SECONDS, self->interval);
  return track->hidden_time > self->options.max_lost_time ||
         place_deviation (track) > MAX_DEVIATION ||
         distance_outside (self, fruit_track_centre (track)) > REMEMBERED_FRAMES;
}

static void
expire_tracks (FruitTracker *self)
{
  const guint most = SPARE_TRACKS + (guint) (SPARE_TRACKS_PER_BOX * self->usual_boxes);
  guint n_kept = 0;

  for (guint i = 0, n_left = self->tracks->len; i < self->tracks->len; i++) {
    FruitTrack *track = track_at (self, i);

    if (track->unseen_time > 0) {
      track->evidence -= ABSENCE_DEBIT * MIN (self->interval, MAX_SECONDS_PER_BOX);
      if (n_left > most || has_expired (self, track)) {
        n_left--;
        continue;
      }
    }
    if (n_kept++ != i)
      *track_at (self, n_kept - 1) = *track;
  }
  g_array_set_size (self->tracks, n_kept);
}

/* After an inference, the hidden fruit; `dt` later, on a skipped frame, the fruit that it saw. */
static void
add_predictions (FruitTracker *self, float dt)
{
  const FruitField field = fruit_motion_forecast (&self->motion, dt);

  for (guint i = 0; i < self->tracks->len; i++) {
    const FruitTrack *track = track_at (self, i);
    const gboolean is_hidden = track->unseen_time > 0;

    if (!track->id || is_hidden != self->result.inferred ||
        (is_hidden &&
         (track->unseen_time > PREDICTED_SECONDS || place_deviation (track) > PREDICTED_DEVIATION)))
      continue;

    const FruitForecast forecast =
        fruit_track_forecast (track, fruit_field_at (&field, fruit_track_centre (track)), 0, dt);
    const FruitPoint centre = { forecast.place[0], forecast.place[1] };
    const FruitBox box = fruit_box_around (centre, track->axes[0].size, track->axes[1].size);
    const FruitObject object = { fruit_box_intersect (&box, &self->view),
                                 track->confidence,
                                 track->label,
                                 track->label_id,
                                 FRUIT_STATE_PREDICTED,
                                 track->id };

    if (distance_outside (self, centre) <= 0) {
      g_array_append_val (self->objects, object);
      g_array_append_val (self->serials, track->serial);
    }
  }
}

static void
take_sightings (FruitTracker *self)
{
  const float threshold =
      self->result.threshold > 0 ? self->result.threshold : self->options.threshold;
  FruitSighting *sightings =
      (FruitSighting *) g_array_set_size (self->matcher.sightings, self->objects->len)->data;

  for (guint i = 0; i < self->objects->len; i++)
    sightings[i] =
        fruit_sighting_new (&g_array_index (self->objects, FruitObject, i), &self->view, threshold);
  fruit_matcher_index (&self->matcher);
}

static void
follow_clock (FruitTracker *self, double time)
{
  const FruitPoint speed = fruit_field_shift (&self->motion.velocity);
  const double gap = time - self->time;

  /* Without a usable time, the last interval stands. */
  if (gap > 0)
    self->interval = (float) CLAMP (gap, 1e-4, MAX_INTERVAL);
  if (gap > MAX_INTERVAL) {
    self->result.tracking_lost = fabsf (speed.x) * gap > self->view.width / 2 ||
                                 fabsf (speed.y) * gap > self->view.height / 2;
    fruit_motion_restart (&self->motion, self->result.width, self->result.height);
  }
  self->time = time;
}

static void
track_frame (FruitTracker *self, const FruitFrame *frame, double time)
{
  FruitDetections *result = &self->result;
  FruitMotion *motion = &self->motion;
  FruitPoint image_shift;

  follow_clock (self, time);
  take_sightings (self);

  const guint n_strong = self->matcher.n_strong;
  const gboolean has_flow =
      fruit_flow_update (self->flow, n_strong < FEW_FRUIT ? frame : NULL, &image_shift);

  self->usual_boxes = MAX (self->usual_boxes / (1 + self->interval / 60), n_strong);
  fruit_motion_update (motion, self->tracks, &self->matcher, has_flow ? &image_shift : NULL,
                       self->interval);
  /* With nothing to see and no known speed, as on a pole at night, the fruit stays as it was. */
  if (self->objects->len == 0 && !motion->is_measured && fruit_motion_is_still (motion))
    motion->variance = 0;
  fruit_matcher_run (&self->matcher, (const FruitTrack *) self->tracks->data, self->tracks->len,
                     &motion->field, motion->variance, self->interval);
  advance_tracks (self);
  credit_sightings (self);
  start_tracks (self);
  confirm_graduates (self);
  expire_tracks (self);

  result->tracking_lost |= motion->is_lost;
  if (motion->is_measured) {
    result->shift_x = fruit_field_shift (&motion->field).x;
    result->shift_y = fruit_field_shift (&motion->field).y;
  }
}

FruitDetections *
fruit_tracker_update (FruitTracker *self, const FruitDetections *detections,
                      const FruitFrame *frame, double time)
{
  FruitDetections *result = &self->result;

  g_return_val_if_fail (detections->width > 0 && detections->height > 0, NULL);
  follow_resolution (self, detections->width, detections->height);
  *result = *detections;
  result->tracked = TRUE;
  result->tracking_lost = FALSE;
  result->shift_x = result->shift_y = 0;

  g_array_set_size (self->objects, 0);
  g_array_set_size (self->serials, 0);
  for (guint i = 0; i < detections->n_objects; i++) {
    FruitObject object = detections->objects[i];

    object.track = 0;
    if (object.state != FRUIT_STATE_PREDICTED) /* an earlier tracker's */
      g_array_append_val (self->objects, object);
  }
  g_array_set_size (self->serials, self->objects->len);

  if (result->inferred) {
    self->view = result->region.width > 0 ? result->region
                                          : (FruitBox){ 0, 0, result->width, result->height };
    track_frame (self, frame, time);
  }
  add_predictions (self, time > self->time ? (float) MIN (time - self->time, MAX_INTERVAL) : 0);
  result->objects = (FruitObject *) self->objects->data;
  result->n_objects = self->objects->len;
  return result;
}
