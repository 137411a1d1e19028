/* What only an application can do to fruitpublish. tests/site has the destinations. */
#include <glib/gstdio.h>

#include "base/json.h"
#include "support/pipeline.h"

#define PASS_FRAMES 20

typedef struct {
  GstElement *pipeline;
  int lead; /* frames by which the next row is set before "reset" */
  int n_frames;
} Driver;

static GstPadProbeReturn
drive (GstPad *pad, GstPadProbeInfo *probe, gpointer data)
{
  Driver *driver = data;
  const int frame = driver->n_frames++;

  if (frame == PASS_FRAMES - driver->lead)
    gst_child_proxy_set (GST_CHILD_PROXY (driver->pipeline), "publisher::row", "2", NULL);
  if (frame == PASS_FRAMES)
    g_signal_emit_by_name (GST_PAD_PARENT (pad), "reset");
  return GST_PAD_PROBE_OK;
}

static char *
make_path (void)
{
  char *path;

  g_close (g_file_open_tmp ("fruitdet-XXXXXX.jsonl", &path, NULL), NULL);
  return path;
}

/* Each pass gives two records: its first count, and its end. */
static TestRun *
build (const char *filter, const char *path)
{
  return test_run_new (
      "fruittestsrc truth=true num-buffers=%d ! video/x-raw,width=320,height=180,framerate=10/1 ! "
      "%s ! fruittrack ! fruitcount name=counter mode=moving ! fruitpublish name=publisher row=1 "
      "interval=1000 location=%s ! fakesink",
      2 * PASS_FRAMES, filter, path);
}

static GStrv
take_lines (const char *path, guint n_expected)
{
  g_autofree char *text = NULL;

  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  g_remove (path);

  GStrv lines = g_strsplit (g_strchomp (text), "\n", -1);
  g_assert_cmpuint (g_strv_length (lines), ==, n_expected);
  return lines;
}

static void
test_reset_ends_a_pass (gconstpointer lead)
{
  g_autofree char *path = make_path ();
  g_autoptr (TestRun) run = build ("identity", path);
  g_autoptr (GstElement) counter = gst_bin_get_by_name (GST_BIN (run->pipeline), "counter");
  Driver driver = { run->pipeline, GPOINTER_TO_INT (lead) };

  gst_pad_add_probe (counter->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, drive, &driver, NULL);
  g_autoptr (GPtrArray) passes = test_run_get_messages (test_run_play (run), "fruit-pass");
  g_auto (GStrv) lines = take_lines (path, 4);

  for (int i = 0; i < 2; i++) {
    g_autoptr (JsonNode) end = fruit_json_parse (lines[2 * i + 1], -1, NULL);

    g_assert_cmpstr (fruit_json_string (fruit_json_member (end, "type")), ==, "pass");
    g_assert_cmpstr (fruit_json_string (fruit_json_member (end, "row")), ==, i ? "2" : "1");
    g_assert_cmpfloat (fruit_json_number (fruit_json_member (end, "total")), ==,
                       test_get_int (passes->pdata[i], "total"));
    g_assert_true (json_node_get_boolean (fruit_json_member (end, "complete")));
  }
}

static void
test_failure_is_no_end_of_row (void)
{
  g_autofree char *path = make_path ();
  g_autoptr (TestRun) run = build ("identity error-after=10", path);

  gst_element_set_state (run->pipeline, GST_STATE_PLAYING);
  gst_message_unref (gst_bus_timed_pop_filtered (GST_ELEMENT_BUS (run->pipeline),
                                                 GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS));
  gst_element_set_state (run->pipeline, GST_STATE_NULL);

  g_auto (GStrv) lines = take_lines (path, 2);
  g_assert_nonnull (strstr (lines[0], "\"complete\":true"));
  g_assert_nonnull (strstr (lines[1], "\"complete\":false"));
}

int
main (int argc, char **argv)
{
  test_init_gstreamer (&argc, &argv);
  g_test_add_data_func ("/fruitpublish/row-set-before-reset", GINT_TO_POINTER (3),
                        test_reset_ends_a_pass);
  g_test_add_data_func ("/fruitpublish/row-set-after-reset", GINT_TO_POINTER (-3),
                        test_reset_ends_a_pass);
  g_test_add_func ("/fruitpublish/failure-is-no-end-of-row", test_failure_is_no_end_of_row);
  return g_test_run ();
}
