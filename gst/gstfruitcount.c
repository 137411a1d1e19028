/**
 * SECTION:element-fruitcount
 *
 * Counts the fruit in each frame and, after fruittrack, the distinct fruit of a pass or a fixed
 * camera's steady level. It posts a "fruitcount" message for each frame, and a "fruit-pass" message
 * when a pass ends: at the end of the stream, at a seek, or on the "reset" action.
 *
 * |[
 * gst-launch-1.0 -m fruittestsrc num-buffers=300 ! fruitdet ! fruittrack ! fruitcount
 * fruit-mass=0.18 ! fakesink
 * ]|
 */
#include "gstfruitcount.h"

#include <math.h>

#include "count/counter.h"

enum {
  PROP_0,
  PROP_MODE,
  PROP_LINE,
  PROP_DIRECTION,
  PROP_ZONES,
  PROP_EXCLUDE,
  PROP_OCCLUSION_FACTOR,
  PROP_FRUIT_MASS,
  PROP_MESSAGE_INTERVAL,
  PROP_COUNT,
  PROP_TOTAL,
  N_PROPERTIES,
};

struct _GstFruitCount {
  GstFruitFilter parent;

  /* The action comes from any thread. Never taken under the object lock. */
  GMutex counter_mutex;
  FruitCounter *counter;
  gboolean has_frames; /* in this pass */

  double message_interval, last_message_time;
  int count, total; /* under the object lock */
};

G_DEFINE_TYPE (GstFruitCount, gst_fruit_count, GST_TYPE_FRUIT_FILTER)

static void
publish (GstFruitCount *self, int count, int total)
{
  GST_OBJECT_LOCK (self);
  self->count = count;
  self->total = total;
  GST_OBJECT_UNLOCK (self);
}

static int
total_of (const FruitCounts *counts)
{
  return counts->known ? (int) counts->total : -1;
}

static void
post (GstFruitCount *self, GstStructure *structure)
{
  gst_element_post_message (GST_ELEMENT (self),
                            gst_message_new_element (GST_OBJECT (self), structure));
}

static gboolean
gst_fruit_count_configure (GstFruitFilter *filter, const GValue *settings, GError **error)
{
  GstFruitCount *self = GST_FRUIT_COUNT (filter);
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->counter_mutex);
  const FruitCounterOptions options = {
    .mode = g_value_get_enum (&settings[PROP_MODE]),
    .line = g_value_get_string (&settings[PROP_LINE]),
    .direction = g_value_get_enum (&settings[PROP_DIRECTION]),
    .zones = g_value_get_string (&settings[PROP_ZONES]),
    .exclude = g_value_get_string (&settings[PROP_EXCLUDE]),
    .occlusion_factor = g_value_get_double (&settings[PROP_OCCLUSION_FACTOR]),
    .fruit_mass = g_value_get_double (&settings[PROP_FRUIT_MASS]),
  };

  self->message_interval = g_value_get_double (&settings[PROP_MESSAGE_INTERVAL]);
  self->last_message_time = -INFINITY;
  if (self->counter)
    return fruit_counter_set_options (self->counter, &options, error);
  publish (self, 0, -1);
  self->has_frames = FALSE;
  self->counter = fruit_counter_new (&options, error);
  return self->counter != NULL;
}

static void
post_frame (GstFruitCount *self, const FruitCounts *counts, const GstBuffer *buffer)
{
  const GstFruitFilter *filter = &self->parent;
  const double rounding = 1e-6, waited = filter->time - self->last_message_time;

  if (self->message_interval < 0 || (waited >= 0 && waited < self->message_interval - rounding))
    return;
  self->last_message_time = filter->time;

  GstStructure *structure = gst_fruit_counts_to_structure (counts, "fruitcount");
  gst_structure_set (structure, "timestamp", G_TYPE_UINT64, GST_BUFFER_PTS (buffer), "inferred",
                     G_TYPE_BOOLEAN, filter->record.detections.inferred, "truncated",
                     G_TYPE_BOOLEAN, filter->record.detections.truncated, NULL);
  post (self, structure);
}

static gboolean
gst_fruit_count_process (GstFruitFilter *filter, GstBuffer *buffer, GError **error)
{
  GstFruitCount *self = GST_FRUIT_COUNT (filter);

  gst_fruit_filter_read_record (filter, buffer);
  g_mutex_lock (&self->counter_mutex);
  const FruitCounts counts =
      *fruit_counter_update (self->counter, &filter->record.detections, filter->time);
  self->has_frames = TRUE;
  publish (self, (int) counts.count, total_of (&counts));
  g_mutex_unlock (&self->counter_mutex);

  gst_fruit_meta_write_counts (buffer, &filter->info, &filter->record, &counts,
                               fruit_counter_get_shapes (self->counter));
  post_frame (self, &counts, buffer);
  return TRUE;
}

static void
end_pass (GstFruitCount *self, gboolean keeps_total)
{
  FruitCounts counts = { .kind = FRUIT_MODE_AUTO };

  g_mutex_lock (&self->counter_mutex);
  if (self->counter && self->has_frames) {
    counts = fruit_counter_end_pass (self->counter);
    self->has_frames = FALSE;
    publish (self, (int) counts.count, total_of (&counts));
  }
  if (!keeps_total)
    publish (self, 0, 0);
  g_mutex_unlock (&self->counter_mutex);
  if (counts.kind != FRUIT_MODE_AUTO)
    post (self, gst_fruit_counts_to_structure (&counts, "fruit-pass"));
}

/* An application reads the total after the end of the stream. */
static void
gst_fruit_count_interrupt (GstFruitFilter *filter, gboolean has_ended)
{
  end_pass (GST_FRUIT_COUNT (filter), TRUE);
}

static void
gst_fruit_count_reset (GstFruitCount *self)
{
  end_pass (self, FALSE);
}

static void
gst_fruit_count_read (GstFruitFilter *filter, guint id, GValue *value)
{
  const GstFruitCount *self = GST_FRUIT_COUNT (filter);

  g_value_set_int (value, id == PROP_COUNT ? self->count : self->total);
}

static gboolean
gst_fruit_count_stop (GstBaseTransform *transform)
{
  GstFruitCount *self = GST_FRUIT_COUNT (transform);

  g_mutex_lock (&self->counter_mutex);
  g_clear_pointer (&self->counter, fruit_counter_free);
  g_mutex_unlock (&self->counter_mutex);
  return TRUE;
}

static void
gst_fruit_count_finalize (GObject *object)
{
  g_mutex_clear (&GST_FRUIT_COUNT (object)->counter_mutex);
  G_OBJECT_CLASS (gst_fruit_count_parent_class)->finalize (object);
}

static void
gst_fruit_count_class_init (GstFruitCountClass *class)
{
  static const GEnumValue modes[] = {
    { FRUIT_MODE_AUTO, "Fixed until the camera travels", "auto" },
    { FRUIT_MODE_FIXED, "The steady number in view", "fixed" },
    { FRUIT_MODE_MOVING, "The distinct fruit of a pass", "moving" },
    { 0 },
  };
  static const GEnumValue directions[] = {
    { FRUIT_DIRECTION_ANY, "Either way", "any" },
    { FRUIT_DIRECTION_LEFT, "To the left", "left" },
    { FRUIT_DIRECTION_RIGHT, "To the right", "right" },
    { FRUIT_DIRECTION_UP, "Upward", "up" },
    { FRUIT_DIRECTION_DOWN, "Downward", "down" },
    { 0 },
  };
  const FruitCounterOptions defaults = FRUIT_COUNTER_OPTIONS_INIT;
  GstFruitFilterClass *filter_class = &class->parent_class;
  GParamSpec *properties[N_PROPERTIES] = {
    [PROP_MODE] = g_param_spec_enum ("mode", "Mode", "What the total means",
                                     g_enum_register_static ("GstFruitMode", modes), defaults.mode,
                                     GST_FRUIT_SETTING),
    [PROP_LINE] = g_param_spec_string (
        "line", "Line", "Count only fruit that crosses x1,y1,x2,y2, in fractions of the frame",
        NULL, GST_FRUIT_SETTING),
    [PROP_DIRECTION] = g_param_spec_enum (
        "direction", "Direction", "Which way fruit must cross the line, as it moves in the picture",
        g_enum_register_static ("GstFruitDirection", directions), defaults.direction,
        GST_FRUIT_SETTING),
    [PROP_ZONES] = g_param_spec_string ("zones", "Zones",
                                        "Areas with counts of their own: name:x,y,width,height or "
                                        "name:x1,y1,x2,y2,x3,y3..., separated by semicolons",
                                        NULL, GST_FRUIT_SETTING),
    [PROP_EXCLUDE] = g_param_spec_string (
        "exclude", "Exclude", "Areas where nothing is counted, written as zones without names",
        NULL, GST_FRUIT_SETTING),
    [PROP_OCCLUSION_FACTOR] = g_param_spec_double ("occlusion-factor", "Occlusion factor",
                                                   "Fruit on the trees for each one seen", 0, 1000,
                                                   defaults.occlusion_factor, GST_FRUIT_SETTING),
    [PROP_FRUIT_MASS] =
        g_param_spec_double ("fruit-mass", "Fruit mass", "Of one fruit, in kilograms (0 = unknown)",
                             0, 1000, defaults.fruit_mass, GST_FRUIT_SETTING),
    [PROP_MESSAGE_INTERVAL] =
        g_param_spec_double ("message-interval", "Message interval",
                             "Seconds between count messages (0 = every frame, -1 = none)", -1,
                             G_MAXDOUBLE, 0, GST_FRUIT_SETTING),
    [PROP_COUNT] =
        g_param_spec_int ("count", "Count", "Fruit in the latest frame that the detector ran on", 0,
                          G_MAXINT, 0, GST_FRUIT_READING),
    [PROP_TOTAL] = g_param_spec_int (
        "total", "Total", "The pass's distinct fruit, or a fixed camera's level (-1 = unknown)", -1,
        G_MAXINT, -1, GST_FRUIT_READING),
  };

  gst_fruit_filter_class_set_up (filter_class, GST_FRUIT_ANY_CAPS, properties, N_PROPERTIES);
  gst_element_class_set_static_metadata (
      GST_ELEMENT_CLASS (class), "Fruit counter", "Filter/Analyzer/Video",
      "Counts fruit in each frame, and each fruit once", FRUIT_AUTHORS);
  g_signal_new_class_handler ("reset", G_TYPE_FROM_CLASS (class),
                              G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION,
                              G_CALLBACK (gst_fruit_count_reset), NULL, NULL, NULL, G_TYPE_NONE, 0);
  G_OBJECT_CLASS (class)->finalize = gst_fruit_count_finalize;
  GST_BASE_TRANSFORM_CLASS (class)->stop = gst_fruit_count_stop;
  filter_class->configure = gst_fruit_count_configure;
  filter_class->process = gst_fruit_count_process;
  filter_class->interrupt = gst_fruit_count_interrupt;
  filter_class->read = gst_fruit_count_read;
}

static void
gst_fruit_count_init (GstFruitCount *self)
{
  g_mutex_init (&self->counter_mutex);
  self->total = -1;
}
