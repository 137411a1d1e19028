#include "support/pipeline.h"

#include "base/box.h"

#define SURE_CONFIDENCE 0.5

void
test_init_gstreamer (int *argc, char ***argv)
{
  gst_init (argc, argv);
  g_test_init (argc, argv, NULL);

  g_autoptr (GError) error = NULL;
  g_autoptr (GstPlugin) plugin = gst_plugin_load_file (g_getenv ("FRUITDET_PLUGIN"), &error);
  g_assert_no_error (error);
  g_assert_nonnull (plugin);
}

static GstPadProbeReturn
keep_buffer (GstPad *pad, GstPadProbeInfo *probe, gpointer buffers)
{
  /* A copy, so that the original goes back to its pool. */
  g_ptr_array_add (buffers, gst_buffer_copy_deep (GST_PAD_PROBE_INFO_BUFFER (probe)));
  return GST_PAD_PROBE_OK;
}

TestRun *
test_run_new (const char *format, ...)
{
  TestRun *self = g_new0 (TestRun, 1);
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *description = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  self->pipeline = gst_parse_launch (description, &self->error);
  g_assert_no_error (self->error);
  self->buffers = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_mini_object_unref);
  self->messages = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_structure_free);

  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (self->pipeline), "sink");
  if (sink)
    gst_pad_add_probe (sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, keep_buffer, self->buffers,
                       NULL);
  return self;
}

TestRun *
test_run_play (TestRun *self)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (self->pipeline);

  gst_element_set_state (self->pipeline, GST_STATE_PLAYING);
  for (gboolean is_over = FALSE; !is_over;) {
    g_autoptr (GstMessage) message = gst_bus_timed_pop (bus, GST_CLOCK_TIME_NONE);

    if (message->type == GST_MESSAGE_ELEMENT)
      g_ptr_array_add (self->messages, gst_structure_copy (gst_message_get_structure (message)));
    else if (message->type == GST_MESSAGE_ERROR)
      gst_message_parse_error (message, &self->error, NULL);
    self->n_warnings += message->type == GST_MESSAGE_WARNING;
    is_over = message->type == GST_MESSAGE_EOS || message->type == GST_MESSAGE_ERROR;
  }
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  return self;
}

void
test_run_free (TestRun *self)
{
  g_assert_no_error (self->error); /* a test that expects one clears it */
  gst_object_unref (self->pipeline);
  g_ptr_array_unref (self->buffers);
  g_ptr_array_unref (self->messages);
  g_free (self);
}

GPtrArray *
test_run_get_messages (const TestRun *self, const char *name)
{
  GPtrArray *messages = g_ptr_array_new ();

  for (guint i = 0; i < self->messages->len; i++) {
    if (gst_structure_has_name (self->messages->pdata[i], name))
      g_ptr_array_add (messages, self->messages->pdata[i]);
  }
  return messages;
}

int
test_get_int (const GstStructure *structure, const char *field)
{
  int value;

  g_assert_true (gst_structure_get_int (structure, field, &value));
  return value;
}

GArray *
test_read_regions (GstBuffer *buffer)
{
  GArray *objects = g_array_new (FALSE, FALSE, sizeof (FruitObject));
  gpointer state = NULL;

  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (
                           buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE));) {
    GstVideoRegionOfInterestMeta *region = (GstVideoRegionOfInterestMeta *) meta;
    const GstStructure *identity =
        gst_video_region_of_interest_meta_get_param (region, "object_id");
    const GstStructure *detection =
        gst_video_region_of_interest_meta_get_param (region, "detection");
    double confidence, left, right, top, bottom;

    g_assert_true (gst_structure_get (detection, "confidence", G_TYPE_DOUBLE, &confidence, "x_min",
                                      G_TYPE_DOUBLE, &left, "x_max", G_TYPE_DOUBLE, &right, "y_min",
                                      G_TYPE_DOUBLE, &top, "y_max", G_TYPE_DOUBLE, &bottom, NULL));
    g_assert_true (left >= 0 && top >= 0 && right <= 1 && bottom <= 1);

    const FruitObject object = { { (float) left, (float) top, (float) (right - left),
                                   (float) (bottom - top) },
                                 (float) confidence,
                                 region->roi_type,
                                 test_get_int (detection, "label_id"),
                                 .track = identity ? test_get_int (identity, "id") : 0 };
    g_array_append_val (objects, object);
  }
  return objects;
}

static void
assert_contained (const GArray *some, const GArray *all, float min_iou)
{
  const FruitDetections others = { .n_objects = all->len, .objects = (FruitObject *) all->data };
  guint n_sure = 0;

  for (guint i = 0; i < some->len; i++) {
    const FruitObject *object = &g_array_index (some, FruitObject, i);

    if (object->confidence >= SURE_CONFIDENCE) {
      g_assert_cmpuint (test_count_overlapping (&others, &object->box, min_iou), ==, 1);
      n_sure++;
    }
  }
  g_assert_cmpuint (n_sure, >=, 5);
}

void
test_assert_same_fruit (GstBuffer *a, GstBuffer *b, float min_iou)
{
  g_autoptr (GArray) first = test_read_regions (a), second = test_read_regions (b);

  assert_contained (first, second, min_iou);
  assert_contained (second, first, min_iou);
}

gboolean
test_pixels_are_equal (GstBuffer *a, GstBuffer *b)
{
  GstMapInfo map;

  g_assert_true (gst_buffer_map (a, &map, GST_MAP_READ));
  const gboolean are_equal =
      gst_buffer_get_size (b) == map.size && gst_buffer_memcmp (b, 0, map.data, map.size) == 0;
  gst_buffer_unmap (a, &map);
  return are_equal;
}
