#include "support/pipeline.h"

static GstBuffer *
third_frame (const char *properties)
{
  g_autoptr (TestRun) run = test_run_play (test_run_new (
      "fruittestsrc num-buffers=3 %s ! video/x-raw,width=320,height=180 ! fakesink name=sink",
      properties));

  return gst_buffer_ref (run->buffers->pdata[2]);
}

static void
test_the_seed_and_settings_decide_the_picture (void)
{
  static const char *const others[] = { "seed=2",     "speed=1", "density=40",
                                        "shake=0.05", "wind=1",  "light=0.5" };
  g_autoptr (GstBuffer) usual = third_frame (""), again = third_frame ("is-live=true");

  g_assert_true (test_pixels_are_equal (usual, again));
  g_assert_cmpuint (GST_BUFFER_PTS (usual), ==, 2 * GST_SECOND / 30);
  g_assert_cmpuint (gst_buffer_get_n_meta (usual, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), ==,
                    0);
  for (guint i = 0; i < G_N_ELEMENTS (others); i++) {
    g_autoptr (GstBuffer) other = third_frame (others[i]);

    g_assert_false (test_pixels_are_equal (usual, other));
  }
}

static void
test_live_frames_wait_for_the_clock (void)
{
  g_autoptr (GstHarness) harness = gst_harness_new ("fruittestsrc");

  g_object_set (harness->element, "is-live", TRUE, NULL);
  gst_harness_set_sink_caps_str (harness, "video/x-raw,width=64,height=48");
  gst_harness_use_testclock (harness);
  gst_harness_play (harness);
  g_assert_true (gst_harness_wait_for_clock_id_waits (harness, 1, 60));
  g_assert_cmpuint (gst_harness_buffers_received (harness), ==, 0);
  g_assert_true (gst_harness_crank_single_clock_wait (harness));
  gst_buffer_unref (gst_harness_pull (harness));
  g_assert_cmpuint (gst_harness_query_latency (harness), ==, GST_SECOND / 30);
}

int
main (int argc, char **argv)
{
  test_init_gstreamer (&argc, &argv);
  g_test_add_func ("/fruittestsrc/the-seed-and-settings-decide-the-picture",
                   test_the_seed_and_settings_decide_the_picture);
  g_test_add_func ("/fruittestsrc/live-frames-wait-for-the-clock",
                   test_live_frames_wait_for_the_clock);
  return g_test_run ();
}
