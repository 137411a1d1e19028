#include "site/analysis.h"

#include <math.h>

#include "base/error.h"
#include "count/odometer.h"
#include "gstfruitmeta.h"
#include "report/datetime.h"

/* A moving camera that is silent for longer has missed part of its row. */
#define MAX_SILENCE (2 * G_TIME_SPAN_SECOND)
#define SAVE_TIMEOUT G_TIME_SPAN_SECOND
#define RATE_PERIOD (2 * G_TIME_SPAN_SECOND)

struct FruitAnalysis {
  GPtrArray *publishers;
  GstElement *detector, *counter;

  /* Held for as long as a frame takes, so that a pass changes between two frames. */
  GMutex flow_mutex;
  FruitChain *chain;
  GstFruitRecord record;
  FruitOdometer odometer;
  GstClockTime last_pts;

  /* Taken after that one, and only briefly. */
  GMutex mutex;
  FruitAnalysisStatus status;
  GstSample *frames[2]; /* the latest, and the latest inferred */
  gint64 last_time, rate_time;
  guint n_rate_frames;
};

static void
set_on_publishers (FruitAnalysis *self, const char *property, const char *value)
{
  for (guint i = 0; i < self->publishers->len; i++)
    g_object_set (self->publishers->pdata[i], property, value, NULL);
}

static void
begin_pass (FruitAnalysis *self, const char *block, const char *row, const char *side,
            gboolean is_driven)
{
  FruitAnalysisStatus *status = &self->status;
  g_auto (FruitPlace) place = { 0 };

  fruit_place_set (&place, block, row, side);
  set_on_publishers (self, "block", place.block);
  set_on_publishers (self, "row", place.row);
  set_on_publishers (self, "side", place.side);

  g_mutex_lock (&self->mutex);
  g_strlcpy (status->block, place.block ? place.block : "", sizeof status->block);
  g_strlcpy (status->row, place.row ? place.row : "", sizeof status->row);
  g_strlcpy (status->side, place.side ? place.side : "", sizeof status->side);
  status->is_driven = is_driven;
  status->has_gap = status->has_moved = status->has_counts = FALSE;
  self->odometer = (FruitOdometer){ 0 };
  status->pass_started = g_get_monotonic_time ();
  g_mutex_unlock (&self->mutex);
}

static void
add_publisher (FruitAnalysis *self, const FruitOutputConfig *output, const char *source)
{
  g_autofree char *name = g_strdup_printf ("publisher%u", self->publishers->len);
  GstElement *element = fruit_chain_get (self->chain, name);
  const FruitPublisherOptions *options = &output->options;

  g_object_set (element, "location", options->location, "source", source, "interval",
                output->interval, "include-objects", output->includes_objects, "credentials",
                options->credentials, "ca-file", options->ca_file, "outbox", options->outbox,
                "outbox-size", options->outbox_megabytes, NULL);
  g_ptr_array_add (self->publishers, element);
}

FruitAnalysis *
fruit_analysis_new (const FruitSiteConfig *site, const FruitCameraConfig *camera,
                    GstClockTime epoch, GError **error)
{
  g_autoptr (GString) rest = g_string_new (NULL);
  FruitMode mode;

  for (guint i = 0; i < site->outputs->len; i++)
    g_string_append_printf (rest, " ! fruitpublish name=publisher%u", i);

  FruitChain *chain = fruit_settings_build (&camera->settings, rest->str, epoch, error);
  if (!chain)
    return NULL;

  FruitAnalysis *self = g_new (FruitAnalysis, 1);
  *self = (FruitAnalysis){ g_ptr_array_new (), fruit_chain_get (chain, "detector"),
                           fruit_chain_get (chain, "counter"), .chain = chain };
  g_mutex_init (&self->flow_mutex);
  g_mutex_init (&self->mutex);
  gst_fruit_record_init (&self->record);
  g_object_get (self->counter, "mode", &mode, NULL);
  self->status.is_fixed = mode == FRUIT_MODE_FIXED;
  for (guint i = 0; i < site->outputs->len; i++)
    add_publisher (self, &g_array_index (site->outputs, FruitOutputConfig, i), camera->name);
  begin_pass (self, camera->block, camera->row, camera->side, FALSE);
  if (!fruit_chain_start (chain, error))
    g_clear_pointer (&self, fruit_analysis_free);
  return self;
}

/* With either lock held. */
static gboolean
is_away (const FruitAnalysis *self)
{
  return self->last_time == 0 || g_get_monotonic_time () - self->last_time > MAX_SILENCE;
}

void
fruit_analysis_free (FruitAnalysis *self)
{
  fruit_chain_free (self->chain);
  g_ptr_array_unref (self->publishers);
  gst_fruit_record_clear (&self->record);
  for (guint i = 0; i < G_N_ELEMENTS (self->frames); i++)
    g_clear_pointer (&self->frames[i], gst_sample_unref);
  g_mutex_clear (&self->flow_mutex);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

void
fruit_analysis_set_footage (FruitAnalysis *self, const char *key, gint64 time)
{
  g_autofree char *start = fruit_time_format_utc (time);

  set_on_publishers (self, "footage", key);
  set_on_publishers (self, "start-time", start);
}

static void
note_frame (FruitAnalysis *self, GstSample *frame, gboolean is_live)
{
  FruitAnalysisStatus *status = &self->status;
  const FruitDetections *found = &self->record.detections;
  const gint64 now = g_get_monotonic_time ();
  const GstClockTime pts = GST_BUFFER_PTS (gst_sample_get_buffer (frame));
  const GTimeSpan interval = GST_TIME_AS_USECONDS (GST_CLOCK_DIFF (self->last_pts, pts));
  GstVideoInfo info;

  gst_video_info_from_caps (&info, gst_sample_get_caps (frame));
  gst_fruit_record_read (&self->record, gst_sample_get_buffer (frame), &info);

  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  for (int i = 0; i <= found->inferred; i++) {
    g_clear_pointer (&self->frames[i], gst_sample_unref);
    self->frames[i] = gst_sample_ref (frame);
  }
  status->has_gap |= is_live && status->has_counts && interval > MAX_SILENCE;
  self->n_rate_frames++;
  if (now - self->rate_time >= RATE_PERIOD) {
    status->frame_rate = (double) self->n_rate_frames * G_USEC_PER_SEC / (now - self->rate_time);
    self->rate_time = now;
    self->n_rate_frames = 0;
  }
  fruit_odometer_update (
      &self->odometer,
      (FruitPoint){ found->shift_x / found->width, found->shift_y / found->height },
      (float) CLAMP (interval, 0, MAX_SILENCE) / G_USEC_PER_SEC);
  status->has_moved |= self->odometer.has_travelled;
  self->last_time = now;
  self->last_pts = pts;
  status->has_counts = TRUE;
  status->counts = self->record.counts;
  status->width = info.width;
  status->height = info.height;
}

GstSample *
fruit_analysis_push (FruitAnalysis *self, GstSample *frame, gboolean is_live, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->flow_mutex);

  fruit_chain_set_timing (self->chain, 0, is_live);
  if (!fruit_chain_push (self->chain, frame, error))
    return NULL;

  GstSample *counted = fruit_chain_take_output (self->chain);
  note_frame (self, counted, is_live);
  return counted;
}

static void
add_publishing (FruitPublisherStatus *sum, GstElement *publisher)
{
  g_autoptr (GstStructure) stats = NULL;
  guint64 n_waiting = 0, n_dropped = 0;

  g_object_get (publisher, "stats", &stats, NULL);
  gst_structure_get (stats, "waiting", G_TYPE_UINT64, &n_waiting, "dropped", G_TYPE_UINT64,
                     &n_dropped, NULL);
  sum->n_waiting += n_waiting;
  sum->n_dropped += n_dropped;
  if (!*sum->trouble)
    g_strlcpy (sum->trouble, gst_structure_get_string (stats, "trouble"), sizeof sum->trouble);
}

/* So that a driver is not told that a pass is saved before it is. The database is the first
 * destination. */
static void
wait_for_database (FruitAnalysis *self)
{
  const gint64 deadline = g_get_monotonic_time () + SAVE_TIMEOUT;

  while (g_get_monotonic_time () < deadline) {
    FruitPublisherStatus status = { 0 };

    add_publishing (&status, self->publishers->pdata[0]);
    if (status.n_waiting == 0 || *status.trouble)
      return;
    g_usleep (G_TIME_SPAN_MILLISECOND);
  }
}

/* To fruitpublish, a pass is complete if its stream ends, and not if it is flushed. */
static void
close_pass (FruitAnalysis *self, gboolean is_whole)
{
  FruitAnalysisStatus *status = &self->status;

  g_mutex_lock (&self->mutex);
  status->last_total = status->has_counts ? status->counts.total : 0;
  status->was_complete = is_whole && status->counts.complete;
  g_mutex_unlock (&self->mutex);
  if (is_whole)
    fruit_chain_finish (self->chain, NULL);
  fruit_chain_restart (self->chain);
  wait_for_database (self);
}

void
fruit_analysis_end_stream (FruitAnalysis *self, gboolean is_whole)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->flow_mutex);

  close_pass (self, is_whole);
}

/* A button pressed twice must not make a pass of a few fruit stand for a whole row. */
static gboolean
was_driven_whole (const FruitAnalysis *self)
{
  return self->status.has_moved && !self->status.has_gap && !is_away (self);
}

gboolean
fruit_analysis_start_pass (FruitAnalysis *self, const FruitPlace *place, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->flow_mutex);

  if (is_away (self))
    return fruit_fail (error, SETTING, "the camera has no picture; wait for it before you drive");
  /* What came before a driver's first pass was the way to the row. */
  close_pass (self, self->status.is_driven && was_driven_whole (self));
  g_object_set (self->counter, "mode", FRUIT_MODE_MOVING, NULL);
  begin_pass (self, place->block, place->row, place->side, TRUE);
  return TRUE;
}

void
fruit_analysis_end_pass (FruitAnalysis *self, gboolean is_abandoned)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->flow_mutex);

  close_pass (self, !is_abandoned && was_driven_whole (self));
  begin_pass (self, self->status.block, NULL, NULL, FALSE);
}

void
fruit_analysis_get_status (FruitAnalysis *self, FruitAnalysisStatus *status)
{
  g_autoptr (GstStructure) stats = NULL;

  g_mutex_lock (&self->mutex);
  *status = self->status;
  status->silence =
      self->last_time ? (double) (g_get_monotonic_time () - self->last_time) / G_USEC_PER_SEC : NAN;
  g_mutex_unlock (&self->mutex);

  g_object_get (self->detector, "stats", &stats, NULL);
  gst_structure_get (stats, "frames", G_TYPE_UINT64, &status->n_frames, "inferred", G_TYPE_UINT64,
                     &status->n_inferred, "skipped-late", G_TYPE_UINT64, &status->n_late,
                     "inference-ms", G_TYPE_DOUBLE, &status->inference_ms, "delay-ms",
                     G_TYPE_DOUBLE, &status->delay_ms, NULL);
  for (guint i = 0; i < self->publishers->len; i++) {
    add_publishing (&status->publishing, self->publishers->pdata[i]);
    status->is_unsaved |= i == 0 && *status->publishing.trouble;
  }
}

GstSample *
fruit_analysis_get_frame (FruitAnalysis *self, gboolean inferred)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  return self->frames[inferred] ? gst_sample_ref (self->frames[inferred]) : NULL;
}
