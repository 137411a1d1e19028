/**
 * SECTION:element-fruittestsrc
 *
 * A drawn row of apple trees, seen from a camera that drives along it. The same seed gives the same
 * row. With truth=true it attaches the true boxes, as a perfect detector would. At the end of the
 * stream it posts a "fruit-truth" message with the true total.
 *
 * |[
 * gst-launch-1.0 fruittestsrc is-live=true shake=0.01 ! videoconvert ! autovideosink
 * ]|
 */
#include "gstfruittestsrc.h"

#include "gstfruitfilter.h"
#include "scene/orchard.h"

#define DEFAULT_WIDTH 1280
#define DEFAULT_HEIGHT 720
#define DEFAULT_FRAME_RATE 30
#define DEFAULT_SEED 1
#define DEFAULT_SPEED 0.25
#define DEFAULT_DENSITY 16

#define CAPS                                                                                       \
  "video/x-raw, format = (string) " GST_FRUIT_FORMATS                                              \
  ", width = (int) [ 16, 8192 ], height = (int) [ 16, 8192 ], "                                    \
  "framerate = (fraction) [ 1/3600, 1000/1 ], pixel-aspect-ratio = (fraction) 1/1, "               \
  "interlace-mode = (string) progressive"

enum {
  PROP_0,
  PROP_SEED,
  PROP_DENSITY,
  PROP_SPEED,
  PROP_SHAKE,
  PROP_WIND,
  PROP_LIGHT,
  PROP_TRUTH,
  PROP_IS_LIVE,
  PROP_TOTAL,
  N_PROPERTIES,
};

struct _GstFruitTestSrc {
  GstPushSrc parent;

  /* Under the object lock: */
  guint seed, total;
  double density, speed;
  FruitShot shot;
  gboolean attaches_truth;

  FruitOrchard *orchard;
  GstVideoInfo info;
  GstVideoFrame canvas; /* BGRx, as Cairo draws */
  GstVideoConverter *converter;
  GstClockTime caps_time; /* of the first frame with these caps */
  guint64 n_frames;       /* since then */
};

G_DEFINE_TYPE (GstFruitTestSrc, gst_fruit_test_src, GST_TYPE_PUSH_SRC)

static GstClockTime
time_of_frame (const GstFruitTestSrc *self, guint64 frame)
{
  return self->caps_time +
         (frame ? gst_util_uint64_scale (frame, self->info.fps_d * GST_SECOND, self->info.fps_n)
                : 0);
}

static void
drop_canvas (GstFruitTestSrc *self)
{
  if (self->converter)
    gst_video_frame_unmap (&self->canvas);
  g_clear_pointer (&self->converter, gst_video_converter_free);
}

static GstCaps *
gst_fruit_test_src_fixate (GstBaseSrc *source, GstCaps *caps)
{
  caps = gst_caps_make_writable (gst_caps_truncate (caps));

  GstStructure *structure = gst_caps_get_structure (caps, 0);
  gst_structure_fixate_field_nearest_int (structure, "width", DEFAULT_WIDTH);
  gst_structure_fixate_field_nearest_int (structure, "height", DEFAULT_HEIGHT);
  gst_structure_fixate_field_nearest_fraction (structure, "framerate", DEFAULT_FRAME_RATE, 1);
  gst_structure_fixate_field_string (structure, "format", "I420");
  return gst_caps_fixate (caps);
}

static gboolean
gst_fruit_test_src_set_caps (GstBaseSrc *source, GstCaps *caps)
{
  GstFruitTestSrc *self = GST_FRUIT_TEST_SRC (source);
  GstVideoInfo info, drawn;

  if (!gst_video_info_from_caps (&info, caps) ||
      !gst_video_info_set_format (&drawn, GST_VIDEO_FORMAT_BGRx, info.width, info.height))
    return FALSE;
  drawn.fps_n = info.fps_n;
  drawn.fps_d = info.fps_d;
  self->caps_time = time_of_frame (self, self->n_frames);
  self->n_frames = 0;
  GST_OBJECT_LOCK (self);
  self->info = info;
  GST_OBJECT_UNLOCK (self);

  g_autoptr (GstBuffer) canvas = gst_buffer_new_allocate (NULL, drawn.size, NULL);
  drop_canvas (self);
  if (!gst_video_frame_map (&self->canvas, &drawn, canvas, GST_MAP_READWRITE))
    return FALSE;
  self->converter = gst_video_converter_new (&drawn, &info, NULL);
  return TRUE;
}

/* Downstream's pools are for its own layouts; ours is the plain one that the caps describe. */
static gboolean
gst_fruit_test_src_decide_allocation (GstBaseSrc *source, GstQuery *query)
{
  g_autoptr (GstBufferPool) pool = gst_video_buffer_pool_new ();

  while (gst_query_get_n_allocation_pools (query) > 0)
    gst_query_remove_nth_allocation_pool (query, 0);
  gst_query_add_allocation_pool (query, pool, GST_FRUIT_TEST_SRC (source)->info.size, 0, 0);
  return GST_BASE_SRC_CLASS (gst_fruit_test_src_parent_class)->decide_allocation (source, query);
}

static gboolean
gst_fruit_test_src_query (GstBaseSrc *source, GstQuery *query)
{
  GstFruitTestSrc *self = GST_FRUIT_TEST_SRC (source);

  if (GST_QUERY_TYPE (query) != GST_QUERY_LATENCY)
    return GST_BASE_SRC_CLASS (gst_fruit_test_src_parent_class)->query (source, query);

  GST_OBJECT_LOCK (self);
  const int fps_n = self->info.fps_n, fps_d = self->info.fps_d;
  GST_OBJECT_UNLOCK (self);
  if (fps_n > 0)
    gst_query_set_latency (query, gst_base_src_is_live (source),
                           gst_util_uint64_scale (GST_SECOND, fps_d, fps_n), GST_CLOCK_TIME_NONE);
  return fps_n > 0;
}

static void
gst_fruit_test_src_get_times (GstBaseSrc *source, GstBuffer *buffer, GstClockTime *start,
                              GstClockTime *end)
{
  if (gst_base_src_is_live (source)) {
    *start = GST_BUFFER_PTS (buffer);
    *end = *start + GST_BUFFER_DURATION (buffer);
  }
}

static GstFlowReturn
gst_fruit_test_src_fill (GstPushSrc *source, GstBuffer *buffer)
{
  GstFruitTestSrc *self = GST_FRUIT_TEST_SRC (source);
  const GstClockTime time = time_of_frame (self, self->n_frames++);
  const GstClockTime next_time = time_of_frame (self, self->n_frames);
  const FruitFrame canvas = { FRUIT_FORMAT_BGRX,
                              self->info.width,
                              self->info.height,
                              { GST_VIDEO_FRAME_PLANE_DATA (&self->canvas, 0) },
                              { GST_VIDEO_FRAME_PLANE_STRIDE (&self->canvas, 0) } };
  GstVideoFrame frame;

  GST_OBJECT_LOCK (self);
  self->shot.time = (double) time / GST_SECOND;
  const FruitShot shot = self->shot;
  const gboolean attaches_truth = self->attaches_truth;
  self->shot.position += self->speed * (double) (next_time - time) / GST_SECOND;
  GST_OBJECT_UNLOCK (self);

  const FruitDetections *truth =
      fruit_orchard_shoot (self->orchard, &shot, canvas.width, canvas.height);
  fruit_orchard_draw (self->orchard, &canvas);
  if (!gst_video_frame_map (&frame, &self->info, buffer, GST_MAP_WRITE)) {
    GST_ELEMENT_ERROR (self, RESOURCE, WRITE, ("Cannot map a frame for writing."), (NULL));
    return GST_FLOW_ERROR;
  }
  gst_video_converter_frame (self->converter, &self->canvas, &frame);
  gst_video_frame_unmap (&frame);

  GST_BUFFER_PTS (buffer) = time;
  GST_BUFFER_DURATION (buffer) = next_time - time;
  if (attaches_truth)
    gst_fruit_meta_write_detections (buffer, &self->info, truth);
  GST_OBJECT_LOCK (self);
  self->total = fruit_orchard_get_total (self->orchard);
  GST_OBJECT_UNLOCK (self);
  return GST_FLOW_OK;
}

static GstPadProbeReturn
post_truth_at_end (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  GstFruitTestSrc *self = data;

  if (GST_EVENT_TYPE (GST_PAD_PROBE_INFO_EVENT (probe)) == GST_EVENT_EOS) {
    GstStructure *truth =
        gst_structure_new ("fruit-truth", "true-total", G_TYPE_INT, (int) self->total, NULL);

    gst_element_post_message (GST_ELEMENT (self),
                              gst_message_new_element (GST_OBJECT (self), truth));
  }
  return GST_PAD_PROBE_OK;
}

static gboolean
gst_fruit_test_src_start (GstBaseSrc *source)
{
  GstFruitTestSrc *self = GST_FRUIT_TEST_SRC (source);

  GST_OBJECT_LOCK (self);
  self->orchard = fruit_orchard_new (self->seed, self->density);
  self->shot.position = 0;
  self->total = 0;
  GST_OBJECT_UNLOCK (self);
  self->caps_time = self->n_frames = 0;
  return TRUE;
}

static gboolean
gst_fruit_test_src_stop (GstBaseSrc *source)
{
  GstFruitTestSrc *self = GST_FRUIT_TEST_SRC (source);

  g_clear_pointer (&self->orchard, fruit_orchard_free);
  drop_canvas (self);
  return TRUE;
}

static double *
number_for (GstFruitTestSrc *self, guint id)
{
  double *const numbers[N_PROPERTIES] = {
    [PROP_DENSITY] = &self->density,  [PROP_SPEED] = &self->speed,
    [PROP_SHAKE] = &self->shot.shake, [PROP_WIND] = &self->shot.wind,
    [PROP_LIGHT] = &self->shot.light,
  };

  return numbers[id];
}

static void
gst_fruit_test_src_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstFruitTestSrc *self = GST_FRUIT_TEST_SRC (object);

  if (id == PROP_IS_LIVE) {
    gst_base_src_set_live (GST_BASE_SRC (self), g_value_get_boolean (value));
    return;
  }
  GST_OBJECT_LOCK (self);
  if (id == PROP_SEED)
    self->seed = g_value_get_uint (value);
  else if (id == PROP_TRUTH)
    self->attaches_truth = g_value_get_boolean (value);
  else
    *number_for (self, id) = g_value_get_double (value);
  GST_OBJECT_UNLOCK (self);
}

static void
gst_fruit_test_src_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstFruitTestSrc *self = GST_FRUIT_TEST_SRC (object);

  if (id == PROP_IS_LIVE) {
    g_value_set_boolean (value, gst_base_src_is_live (GST_BASE_SRC (self)));
    return;
  }
  GST_OBJECT_LOCK (self);
  if (id == PROP_SEED)
    g_value_set_uint (value, self->seed);
  else if (id == PROP_TOTAL)
    g_value_set_int (value, (int) self->total);
  else if (id == PROP_TRUTH)
    g_value_set_boolean (value, self->attaches_truth);
  else
    g_value_set_double (value, *number_for (self, id));
  GST_OBJECT_UNLOCK (self);
}

static void
gst_fruit_test_src_class_init (GstFruitTestSrcClass *class)
{
  static GstStaticPadTemplate pad =
      GST_STATIC_PAD_TEMPLATE ("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS (CAPS));
  const GParamFlags before_start = GST_FRUIT_SETTING & ~GST_PARAM_MUTABLE_PLAYING;
  GObjectClass *object_class = G_OBJECT_CLASS (class);
  GstBaseSrcClass *source_class = GST_BASE_SRC_CLASS (class);
  GParamSpec *properties[N_PROPERTIES] = {
    [PROP_SEED] = g_param_spec_uint ("seed", "Seed", "Chooses the row", 0, G_MAXUINT32,
                                     DEFAULT_SEED, before_start),
    [PROP_DENSITY] = g_param_spec_double ("density", "Density",
                                          "Fruit along one frame height of row, on average", 0, 100,
                                          DEFAULT_DENSITY, before_start),
    [PROP_SPEED] =
        g_param_spec_double ("speed", "Speed", "In frame widths a second; negative to back up",
                             -100, 100, DEFAULT_SPEED, GST_FRUIT_SETTING),
    [PROP_SHAKE] =
        g_param_spec_double ("shake", "Shake", "How far the camera shakes, in frame heights", 0,
                             FRUIT_MAX_SHAKE, 0, GST_FRUIT_SETTING),
    [PROP_WIND] = g_param_spec_double ("wind", "Wind", "How much leaves and fruit sway", 0, 1, 0,
                                       GST_FRUIT_SETTING),
    [PROP_LIGHT] = g_param_spec_double ("light", "Light", "From 0 for night to 1 for day", 0, 1, 1,
                                        GST_FRUIT_SETTING),
    [PROP_TRUTH] = g_param_spec_boolean (
        "truth", "Truth", "Attach the true boxes of the fruit that is at least half visible", FALSE,
        GST_FRUIT_SETTING),
    [PROP_IS_LIVE] = g_param_spec_boolean (
        "is-live", "Is live", "Deliver frames in real time, as a camera does", FALSE, before_start),
    [PROP_TOTAL] =
        g_param_spec_int ("total", "Total", "The true number of distinct fruit shown so far", 0,
                          G_MAXINT, 0, GST_FRUIT_READING),
  };

  object_class->set_property = gst_fruit_test_src_set_property;
  object_class->get_property = gst_fruit_test_src_get_property;
  g_object_class_install_properties (object_class, N_PROPERTIES, properties);
  gst_element_class_add_static_pad_template (GST_ELEMENT_CLASS (class), &pad);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (class), "Test orchard", "Source/Video",
                                         "Draws an orchard row whose fruit is known",
                                         FRUIT_AUTHORS);
  source_class->fixate = gst_fruit_test_src_fixate;
  source_class->set_caps = gst_fruit_test_src_set_caps;
  source_class->decide_allocation = gst_fruit_test_src_decide_allocation;
  source_class->query = gst_fruit_test_src_query;
  source_class->get_times = gst_fruit_test_src_get_times;
  source_class->start = gst_fruit_test_src_start;
  source_class->stop = gst_fruit_test_src_stop;
  GST_PUSH_SRC_CLASS (class)->fill = gst_fruit_test_src_fill;
}

static void
gst_fruit_test_src_init (GstFruitTestSrc *self)
{
  gst_base_src_set_format (GST_BASE_SRC (self), GST_FORMAT_TIME);
  gst_pad_add_probe (GST_BASE_SRC_PAD (self), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                     post_truth_at_end, self, NULL);
}
