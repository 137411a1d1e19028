#include <string.h>

#include "support/pipeline.h"

#define ODD_FRAME "fruittestsrc num-buffers=1 ! video/x-raw,width=641,height=481"

static GstBuffer *
detect_in (const char *caps)
{
  g_autoptr (TestRun) run =
      test_run_play (test_run_new (ODD_FRAME ",%s ! fruitdet ! fakesink name=sink", caps));

  g_assert_cmpuint (run->buffers->len, ==, 1);
  return gst_buffer_ref (run->buffers->pdata[0]);
}

static void
test_every_format_gives_the_same_boxes (void)
{
  static const char *const formats[] = { "I420", "YV12", "NV12", "NV21", "YUY2", "UYVY",
                                         "Y42B", "Y444", "BGR",  "RGBx", "BGRx", "xRGB",
                                         "xBGR", "RGBA", "BGRA", "ARGB", "ABGR" };
  g_autoptr (GstBuffer) original = detect_in ("format=RGB");

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autofree char *caps = g_strconcat ("format=", formats[i], NULL);
    g_autoptr (GstBuffer) buffer = detect_in (caps);

    test_assert_same_fruit (original, buffer, strchr (formats[i], 'G') ? 0.999f : 0.8f);
  }
}

static void
test_grey_equals_grey_rgb (void)
{
  g_autoptr (GstBuffer) grey = detect_in ("format=GRAY8,colorimetry=1:4:0:0");
  g_autoptr (TestRun) run = test_run_play (
      test_run_new (ODD_FRAME ",format=GRAY8,colorimetry=1:4:0:0 ! videoconvert ! "
                              "video/x-raw,format=RGB ! fruitdet ! fakesink name=sink"));

  test_assert_same_fruit (grey, run->buffers->pdata[0], 0.85f);
}

static double
mean_confidence_gap (GstBuffer *a, GstBuffer *b)
{
  g_autoptr (GArray) first = test_read_regions (a), second = test_read_regions (b);
  double gap = 0;

  for (guint i = 0; i < 10; i++)
    gap += ABS (g_array_index (first, FruitObject, i).confidence -
                g_array_index (second, FruitObject, i).confidence) /
           10;
  return gap;
}

static void
test_matrices_and_ranges_give_the_same_boxes (void)
{
  static const char *const colorimetries[] = { "2:4:0:0", "1:4:0:0", "2:3:0:0", "1:3:0:0",
                                               "2:6:0:0" };
  g_autoptr (GstBuffer) original = detect_in ("format=RGB");

  for (guint i = 0; i < G_N_ELEMENTS (colorimetries); i++) {
    g_autofree char *caps = g_strconcat ("format=Y444,colorimetry=", colorimetries[i], NULL);
    g_autoptr (GstBuffer) buffer = detect_in (caps);

    test_assert_same_fruit (original, buffer, 0.85f);
    g_assert_cmpfloat (mean_confidence_gap (original, buffer), <, 0.01);
  }
}

static void
test_padded_planes_equal_packed_ones (void)
{
  static const char *const formats[] = { "I420", "NV12", "Y42B", "RGB", "BGRx" };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autofree char *format = g_strconcat ("format=", formats[i], NULL);
    g_autofree char *text =
        g_strconcat ("video/x-raw,width=641,height=481,framerate=30/1,", format, NULL);
    g_autoptr (GstCaps) caps = gst_caps_from_string (text);
    g_autoptr (GstBuffer) packed = detect_in (format);
    g_autoptr (GstHarness) harness = gst_harness_new ("fruitdet");
    GstVideoAlignment alignment = { 6, 31, 16, 47, { 63, 63, 63 } };
    GstVideoInfo info, padded_info;
    GstVideoFrame from, to;

    gst_video_info_from_caps (&info, caps);
    padded_info = info;
    gst_video_info_align (&padded_info, &alignment);

    GstBuffer *padded = gst_buffer_new_allocate (NULL, padded_info.size, NULL);
    gst_buffer_memset (padded, 0, 0xff, padded_info.size);
    gst_buffer_add_video_meta_full (padded, 0, info.finfo->format, 641, 481, info.finfo->n_planes,
                                    padded_info.offset, padded_info.stride);
    gst_video_frame_map (&from, &info, packed, GST_MAP_READ);
    gst_video_frame_map (&to, &info, padded, GST_MAP_WRITE);
    gst_video_frame_copy (&to, &from);
    gst_video_frame_unmap (&from);
    gst_video_frame_unmap (&to);

    gst_harness_set_src_caps_str (harness, text);
    g_autoptr (GstBuffer) result = gst_harness_push_and_pull (harness, padded);
    test_assert_same_fruit (packed, result, 0.999f);
  }
}

static gboolean
was_inferred (GstBuffer *buffer)
{
  gboolean inferred;

  g_assert_true (gst_structure_get_boolean (
      gst_custom_meta_get_structure (gst_buffer_get_custom_meta (buffer, "GstFruitMeta")),
      "inferred", &inferred));
  return inferred;
}

static void
test_follows_caps_flushes_and_properties (void)
{
  g_autoptr (GstBuffer) first = detect_in ("format=I420"), second = detect_in ("format=BGRx");
  g_autoptr (GstHarness) harness = gst_harness_new ("fruitdet");
  g_autoptr (GstStructure) stats = NULL;
  GstSegment segment;
  guint64 skipped;

  g_object_set (harness->element, "inference-interval", 3, NULL);
  gst_harness_set_src_caps_str (harness, "video/x-raw,format=I420,width=641,height=481");
  for (int i = 0; i < 5; i++) {
    g_autoptr (GstBuffer) result = gst_harness_push_and_pull (harness, gst_buffer_ref (first));

    g_assert_cmpint (was_inferred (result), ==, i % 3 == 0);
    g_assert_true (gst_buffer_peek_memory (result, 0) == gst_buffer_peek_memory (first, 0));
  }

  gst_segment_init (&segment, GST_FORMAT_TIME);
  gst_harness_push_event (harness, gst_event_new_flush_start ());
  gst_harness_push_event (harness, gst_event_new_flush_stop (TRUE));
  gst_harness_set_src_caps_str (harness, "video/x-raw,format=BGRx,width=641,height=481");
  gst_harness_push_event (harness, gst_event_new_segment (&segment));
  g_autoptr (GstBuffer) after_flush = gst_harness_push_and_pull (harness, gst_buffer_ref (second));
  test_assert_same_fruit (second, after_flush, 0.999f);

  g_object_set (harness->element, "max-detections", 2, NULL);
  g_autoptr (GstBuffer) limited = gst_harness_push_and_pull (harness, gst_buffer_ref (second));
  g_assert_cmpuint (gst_buffer_get_n_meta (limited, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==,
                    2);

  g_object_get (harness->element, "stats", &stats, NULL);
  g_assert_true (gst_structure_get_uint64 (stats, "skipped", &skipped));
  g_assert_cmpuint (skipped, ==, 3);
}

static void
test_bad_properties_are_errors_that_name_the_value (void)
{
  static const char *const cases[][2] = {
    { "fruitdet model=/no/such.safetensors", "/no/such.safetensors: No such file" },
    { "fruitdet model=orchid", "orchid: neither a file nor a shipped model" },
    { "fruitdet model=/", "/: not a regular file" },
    { "fruitdet input-size=huge", "not 'huge'" },
    { "fruitdet region=0,0,640,480", "region '0,0,640,480'" },
    { "fruitdet classes=apple,mango", "cannot tell 'mango'" },
    { "fruitdet min-size=0.5 max-size=0.1", "max-size must be from 0.5" },
    { "fruitcount line=left", "line: 'left'" },
    { "fruitcount occlusion-factor=0", "occlusion-factor (0)" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestRun) run =
        test_run_play (test_run_new (ODD_FRAME " ! %s ! fakesink", cases[i][0]));

    assert_error_says (run->error, cases[i][1]);
  }
}

int
main (int argc, char **argv)
{
  test_init_gstreamer (&argc, &argv);
  g_test_add_func ("/fruitdet/every-format-gives-the-same-boxes",
                   test_every_format_gives_the_same_boxes);
  g_test_add_func ("/fruitdet/grey-equals-grey-rgb", test_grey_equals_grey_rgb);
  g_test_add_func ("/fruitdet/matrices-and-ranges-give-the-same-boxes",
                   test_matrices_and_ranges_give_the_same_boxes);
  g_test_add_func ("/fruitdet/padded-planes-equal-packed-ones",
                   test_padded_planes_equal_packed_ones);
  g_test_add_func ("/fruitdet/follows-caps-flushes-and-properties",
                   test_follows_caps_flushes_and_properties);
  g_test_add_func ("/fruitdet/bad-properties-are-errors-that-name-the-value",
                   test_bad_properties_are_errors_that_name_the_value);
  return g_test_run ();
}
