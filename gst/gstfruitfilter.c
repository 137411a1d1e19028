#include "gstfruitfilter.h"

#include <math.h>

#include "count/interval.h"
#include "image/exposure.h"

#define GET_CLASS(self) ((GstFruitFilterClass *) G_OBJECT_GET_CLASS (self))

G_DEFINE_ABSTRACT_TYPE (GstFruitFilter, gst_fruit_filter, GST_TYPE_BASE_TRANSFORM)

static void
post_error (GstFruitFilter *self, const GError *error)
{
  if (g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
    GST_ELEMENT_ERROR (self, RESOURCE, NOT_FOUND, ("%s", error->message), (NULL));
  else if (g_error_matches (error, FRUIT_ERROR, FRUIT_ERROR_SETTING))
    GST_ELEMENT_ERROR (self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
  else
    GST_ELEMENT_ERROR (self, RESOURCE, READ, ("%s", error->message), (NULL));
}

static gboolean
apply_settings (GstFruitFilter *self, GError **error)
{
  GValue settings[GST_FRUIT_MAX_PROPERTIES] = { G_VALUE_INIT };

  GST_OBJECT_LOCK (self);
  const gboolean changed = self->settings_changed;
  for (int i = 0; changed && i < GST_FRUIT_MAX_PROPERTIES; i++) {
    if (G_IS_VALUE (&self->settings[i]))
      g_value_copy (&self->settings[i],
                    g_value_init (&settings[i], G_VALUE_TYPE (&self->settings[i])));
  }
  self->settings_changed = FALSE;
  GST_OBJECT_UNLOCK (self);
  if (!changed)
    return TRUE;

  const gboolean ok = GET_CLASS (self)->configure (self, settings, error);
  for (int i = 0; i < GST_FRUIT_MAX_PROPERTIES; i++)
    g_value_unset (&settings[i]);
  return ok;
}

static gboolean
gst_fruit_filter_start (GstBaseTransform *transform)
{
  GstFruitFilter *self = GST_FRUIT_FILTER (transform);
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  self->settings_changed = TRUE;
  GST_OBJECT_UNLOCK (self);
  self->time = NAN;
  self->record.is_misplaced = FALSE;
  if (!apply_settings (self, &error))
    post_error (self, error);
  return error == NULL;
}

static gboolean
find_format (GstVideoFormat video_format, FruitFormat *format)
{
  /* In the order of FruitFormat, each with its twin that has alpha. */
  static const GstVideoFormat formats[][2] = {
    { GST_VIDEO_FORMAT_I420 },
    { GST_VIDEO_FORMAT_YV12 },
    { GST_VIDEO_FORMAT_NV12 },
    { GST_VIDEO_FORMAT_NV21 },
    { GST_VIDEO_FORMAT_YUY2 },
    { GST_VIDEO_FORMAT_UYVY },
    { GST_VIDEO_FORMAT_Y42B },
    { GST_VIDEO_FORMAT_Y444 },
    { GST_VIDEO_FORMAT_GRAY8 },
    { GST_VIDEO_FORMAT_RGB },
    { GST_VIDEO_FORMAT_BGR },
    { GST_VIDEO_FORMAT_RGBx, GST_VIDEO_FORMAT_RGBA },
    { GST_VIDEO_FORMAT_BGRx, GST_VIDEO_FORMAT_BGRA },
    { GST_VIDEO_FORMAT_xRGB, GST_VIDEO_FORMAT_ARGB },
    { GST_VIDEO_FORMAT_xBGR, GST_VIDEO_FORMAT_ABGR },
  };

  for (*format = 0; *format < G_N_ELEMENTS (formats); (*format)++) {
    if (formats[*format][0] == video_format || formats[*format][1] == video_format)
      return TRUE;
  }
  return FALSE;
}

static FruitMatrix
find_matrix (GstVideoColorMatrix matrix)
{
  switch (matrix) {
  case GST_VIDEO_COLOR_MATRIX_BT709:
  case GST_VIDEO_COLOR_MATRIX_SMPTE240M:
    return FRUIT_MATRIX_BT709;
  case GST_VIDEO_COLOR_MATRIX_BT2020:
    return FRUIT_MATRIX_BT2020;
  default:
    return FRUIT_MATRIX_BT601;
  }
}

static gboolean
gst_fruit_filter_set_caps (GstBaseTransform *transform, GstCaps *caps, GstCaps *out_caps)
{
  GstFruitFilter *self = GST_FRUIT_FILTER (transform);
  const GstVideoInfo *info = &self->info;

  if (!gst_video_info_from_caps (&self->info, caps))
    return FALSE;
  self->layout = (FruitFrame){
    .width = info->width,
    .height = info->height,
    .matrix = find_matrix (info->colorimetry.matrix),
    .full_range = info->colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255,
  };
  self->has_pixels = find_format (GST_VIDEO_INFO_FORMAT (info), &self->layout.format) &&
                     gst_caps_features_contains (gst_caps_get_features (caps, 0),
                                                 GST_CAPS_FEATURE_MEMORY_SYSTEM_MEMORY);
  return TRUE;
}

/* If a sink offers to crop, upstream only marks the frame, and we would count what nobody sees. */
static gboolean
gst_fruit_filter_propose_allocation (GstBaseTransform *transform, GstQuery *decide_query,
                                     GstQuery *query)
{
  guint index;

  if (!GST_BASE_TRANSFORM_CLASS (gst_fruit_filter_parent_class)
           ->propose_allocation (transform, decide_query, query))
    return FALSE;
  if (gst_query_find_allocation_meta (query, GST_VIDEO_CROP_META_API_TYPE, &index))
    gst_query_remove_nth_allocation_meta (query, index);
  return TRUE;
}

static gboolean
gst_fruit_filter_sink_event (GstBaseTransform *transform, GstEvent *event)
{
  GstFruitFilter *self = GST_FRUIT_FILTER (transform);

  if ((GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP || GST_EVENT_TYPE (event) == GST_EVENT_EOS) &&
      !isnan (self->time)) {
    if (GET_CLASS (self)->interrupt)
      GET_CLASS (self)->interrupt (self, GST_EVENT_TYPE (event) == GST_EVENT_EOS);
    self->time = NAN;
  }
  return GST_BASE_TRANSFORM_CLASS (gst_fruit_filter_parent_class)->sink_event (transform, event);
}

static double
time_of (const GstFruitFilter *self, const GstBuffer *buffer)
{
  const GstSegment *segment = &self->parent.segment;
  const GstClockTime time =
      segment->format == GST_FORMAT_TIME
          ? gst_segment_to_running_time (segment, GST_FORMAT_TIME, GST_BUFFER_PTS (buffer))
          : GST_CLOCK_TIME_NONE;

  if (GST_CLOCK_TIME_IS_VALID (time))
    return (double) time / GST_SECOND;
  if (isnan (self->time))
    return 0;
  return self->time + (self->info.fps_n > 0 ? (double) self->info.fps_d / self->info.fps_n
                                            : FRUIT_DEFAULT_FRAME_INTERVAL);
}

static GstFlowReturn
gst_fruit_filter_transform_ip (GstBaseTransform *transform, GstBuffer *buffer)
{
  GstFruitFilter *self = GST_FRUIT_FILTER (transform);
  g_autoptr (GError) error = NULL;

  self->time = time_of (self, buffer);
  if (apply_settings (self, &error) && GET_CLASS (self)->process (self, buffer, &error))
    return GST_FLOW_OK;
  post_error (self, error);
  return GST_FLOW_ERROR;
}

gboolean
gst_fruit_filter_map (GstFruitFilter *self, GstBuffer *buffer, GstMapFlags flags,
                      GstVideoFrame *mapping, FruitFrame *frame, GError **error)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  const GstVideoInfo *info = &self->info;

  /* The mapping only warns of a meta that does not fit the caps. */
  if (!self->has_pixels ||
      (meta && (meta->format != GST_VIDEO_INFO_FORMAT (info) || (int) meta->width < info->width ||
                (int) meta->height < info->height)) ||
      !gst_video_frame_map (mapping, info, buffer, flags | GST_VIDEO_FRAME_MAP_FLAG_NO_REF)) {
    g_set_error (error, FRUIT_ERROR, FRUIT_ERROR_FORMAT,
                 "cannot map a buffer of %zu bytes as a %dx%d %s frame: it is too small, or in "
                 "memory that the CPU cannot reach",
                 gst_buffer_get_size (buffer), info->width, info->height,
                 GST_VIDEO_INFO_NAME (info));
    return FALSE;
  }
  *frame = self->layout;
  for (guint i = 0; i < GST_VIDEO_FRAME_N_PLANES (mapping); i++) {
    frame->planes[i] = GST_VIDEO_FRAME_PLANE_DATA (mapping, i);
    frame->strides[i] = GST_VIDEO_FRAME_PLANE_STRIDE (mapping, i);
  }
  return TRUE;
}

void
gst_fruit_filter_read_record (GstFruitFilter *self, GstBuffer *buffer)
{
  GstFruitRecord *record = &self->record;
  GstVideoFrame mapping;
  FruitFrame frame;

  gst_fruit_record_read (record, buffer, &self->info);
  if (record->is_adopted && record->detections.n_objects == 0 &&
      gst_fruit_filter_map (self, buffer, GST_MAP_READ, &mapping, &frame, NULL)) {
    record->detections.blind = fruit_frame_is_blind (&frame);
    gst_video_frame_unmap (&mapping);
  }
}

static void
gst_fruit_filter_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstFruitFilter *self = GST_FRUIT_FILTER (object);

  GST_OBJECT_LOCK (self);
  g_value_unset (&self->settings[id]);
  g_value_copy (value, g_value_init (&self->settings[id], G_VALUE_TYPE (value)));
  self->settings_changed = TRUE;
  GST_OBJECT_UNLOCK (self);
}

static void
gst_fruit_filter_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstFruitFilter *self = GST_FRUIT_FILTER (object);

  GST_OBJECT_LOCK (self);
  if (spec->flags & G_PARAM_WRITABLE)
    g_value_copy (&self->settings[id], value);
  else
    GET_CLASS (self)->read (self, id, value);
  GST_OBJECT_UNLOCK (self);
}

void
gst_fruit_filter_class_set_up (GstFruitFilterClass *class, const char *caps,
                               GParamSpec **properties, guint n_properties)
{
  GObjectClass *object_class = G_OBJECT_CLASS (class);
  GstElementClass *element_class = GST_ELEMENT_CLASS (class);
  g_autoptr (GstCaps) formats = gst_caps_from_string (caps);

  g_assert (n_properties <= GST_FRUIT_MAX_PROPERTIES);
  object_class->set_property = gst_fruit_filter_set_property;
  object_class->get_property = gst_fruit_filter_get_property;
  g_object_class_install_properties (object_class, n_properties, properties);
  gst_element_class_add_pad_template (
      element_class, gst_pad_template_new ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, formats));
  gst_element_class_add_pad_template (
      element_class, gst_pad_template_new ("src", GST_PAD_SRC, GST_PAD_ALWAYS, formats));
}

static void
gst_fruit_filter_finalize (GObject *object)
{
  GstFruitFilter *self = GST_FRUIT_FILTER (object);

  for (int i = 0; i < GST_FRUIT_MAX_PROPERTIES; i++)
    g_value_unset (&self->settings[i]);
  gst_fruit_record_clear (&self->record);
  G_OBJECT_CLASS (gst_fruit_filter_parent_class)->finalize (object);
}

static void
gst_fruit_filter_class_init (GstFruitFilterClass *class)
{
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (class);

  G_OBJECT_CLASS (class)->finalize = gst_fruit_filter_finalize;
  transform_class->start = gst_fruit_filter_start;
  transform_class->set_caps = gst_fruit_filter_set_caps;
  transform_class->propose_allocation = gst_fruit_filter_propose_allocation;
  transform_class->sink_event = gst_fruit_filter_sink_event;
  transform_class->transform_ip = gst_fruit_filter_transform_ip;
}

static void
gst_fruit_filter_init (GstFruitFilter *self)
{
  gst_fruit_record_init (&self->record);
}
