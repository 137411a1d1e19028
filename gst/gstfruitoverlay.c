/**
 * SECTION:element-fruitoverlay
 *
 * Draws boxes, labels, ids, the counting line, zones and counts, in the frame's own format.
 * Counted fruit is yellow, and fruit that is not counted yet is white.
 *
 * |[
 * gst-launch-1.0 fruittestsrc ! fruitdet ! fruittrack ! fruitcount line=0.5,0,0.5,1 ! fruitoverlay
 * ! videoconvert ! autovideosink
 * ]|
 */
#include "gstfruitoverlay.h"

#include "report/annotate.h"

enum {
  PROP_0,
  PROP_DRAW_LABELS,
  PROP_DRAW_IDS,
  PROP_DRAW_COUNTS,
  PROP_LINE_WIDTH,
  N_PROPERTIES,
};

struct _GstFruitOverlay {
  GstFruitFilter parent;

  FruitAnnotator *annotator;
  FruitStyle style;
  gboolean has_warned;
};

G_DEFINE_TYPE (GstFruitOverlay, gst_fruit_overlay, GST_TYPE_FRUIT_FILTER)

static gboolean
gst_fruit_overlay_configure (GstFruitFilter *filter, const GValue *settings, GError **error)
{
  GstFruitOverlay *self = GST_FRUIT_OVERLAY (filter);

  self->style = (FruitStyle){
    .labels = g_value_get_boolean (&settings[PROP_DRAW_LABELS]),
    .ids = g_value_get_boolean (&settings[PROP_DRAW_IDS]),
    .counts = g_value_get_boolean (&settings[PROP_DRAW_COUNTS]),
    .line_width = (int) g_value_get_uint (&settings[PROP_LINE_WIDTH]),
  };
  if (!self->annotator)
    self->annotator = fruit_annotator_new ();
  return TRUE;
}

static gboolean
gst_fruit_overlay_process (GstFruitFilter *filter, GstBuffer *buffer, GError **error)
{
  GstFruitOverlay *self = GST_FRUIT_OVERLAY (filter);
  GstFruitRecord *record = &filter->record;
  GstVideoFrame mapping;
  FruitFrame frame;

  gst_fruit_record_read (record, buffer, &filter->info);
  if (record->is_misplaced && !self->has_warned) {
    GST_ELEMENT_WARNING (
        self, STREAM, FORMAT,
        ("The picture was cropped, turned or given borders after detection, so no boxes are drawn. "
         "Do that before fruitdet, or after fruitoverlay."),
        (NULL));
    self->has_warned = TRUE;
  }

  /* Memory that is read-only, or shared with another branch, is copied by this. */
  if (!gst_fruit_filter_map (filter, buffer, GST_MAP_READWRITE, &mapping, &frame, error))
    return FALSE;

  const FruitAnnotation annotation = { &record->detections,
                                       record->has_counts ? &record->counts : NULL, record->shapes,
                                       record->is_misplaced };
  fruit_annotator_draw (self->annotator, &frame, &annotation, &self->style);
  gst_video_frame_unmap (&mapping);
  return TRUE;
}

static gboolean
gst_fruit_overlay_stop (GstBaseTransform *transform)
{
  GstFruitOverlay *self = GST_FRUIT_OVERLAY (transform);

  g_clear_pointer (&self->annotator, fruit_annotator_free);
  self->has_warned = FALSE;
  return TRUE;
}

static void
gst_fruit_overlay_class_init (GstFruitOverlayClass *class)
{
  const FruitStyle defaults = FRUIT_STYLE_INIT;
  GstFruitFilterClass *filter_class = &class->parent_class;
  GParamSpec *properties[N_PROPERTIES] = {
    [PROP_DRAW_LABELS] = g_param_spec_boolean ("draw-labels", "Draw labels", "Name each fruit",
                                               defaults.labels, GST_FRUIT_SETTING),
    [PROP_DRAW_IDS] = g_param_spec_boolean ("draw-ids", "Draw ids", "Show each fruit's track",
                                            defaults.ids, GST_FRUIT_SETTING),
    [PROP_DRAW_COUNTS] =
        g_param_spec_boolean ("draw-counts", "Draw counts", "Show the counts in the corner",
                              defaults.counts, GST_FRUIT_SETTING),
    [PROP_LINE_WIDTH] =
        g_param_spec_uint ("line-width", "Line width", "In pixels (0 = to suit the frame)", 0, 256,
                           defaults.line_width, GST_FRUIT_SETTING),
  };

  gst_fruit_filter_class_set_up (filter_class, GST_FRUIT_PIXEL_CAPS, properties, N_PROPERTIES);
  gst_element_class_set_static_metadata (GST_ELEMENT_CLASS (class), "Fruit overlay",
                                         "Filter/Editor/Video", "Draws fruit and their counts",
                                         FRUIT_AUTHORS);
  GST_BASE_TRANSFORM_CLASS (class)->stop = gst_fruit_overlay_stop;
  filter_class->configure = gst_fruit_overlay_configure;
  filter_class->process = gst_fruit_overlay_process;
}

static void
gst_fruit_overlay_init (GstFruitOverlay *self)
{
}
