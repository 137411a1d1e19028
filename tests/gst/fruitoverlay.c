/* The overlay, and the metadata on its way there. */
#include "support/pipeline.h"

#define SOURCE                                                                                     \
  "fruittestsrc num-buffers=3 truth=true ! video/x-raw,format=%s,width=640,height=360 ! "
#define CAPS "video/x-raw,format=RGB,width=640,height=360"
#define BOXES_ONLY "fruitoverlay draw-counts=false"

static GstBuffer *
last_frame (const char *format, const char *elements, guint n_warnings)
{
  g_autoptr (TestRun) run =
      test_run_play (test_run_new (SOURCE "%s ! fakesink name=sink", format, elements));

  g_assert_cmpuint (run->buffers->len, ==, 3);
  g_assert_cmpuint (run->n_warnings, ==, n_warnings);
  return gst_buffer_ref (run->buffers->pdata[2]);
}

static void
test_boxes_land_on_the_fruit_in_every_family (void)
{
  static const char *const formats[] = { "I420", "NV21", "UYVY", "Y444", "BGR", "xRGB" };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    g_autoptr (GstBuffer) clean = last_frame (formats[i], "identity", 0);
    g_autoptr (GstBuffer) drawn = last_frame (
        formats[i], BOXES_ONLY " line-width=6 draw-labels=false ! videoconvert ! " CAPS, 0);
    g_autoptr (GArray) fruit = test_read_regions (clean);

    g_assert_cmpuint (fruit->len, >, 10);
    for (guint k = 0; k < fruit->len; k++) {
      const FruitBox *box = &g_array_index (fruit, FruitObject, k).box;
      guint8 rgb[3];

      gst_buffer_extract (
          drawn, 3 * (640 * (gsize) (box->y * 360 + 3) + (gsize) ((box->x + box->width / 2) * 640)),
          rgb, 3);
      g_assert_true (rgb[0] > 220 && rgb[1] > 190 && rgb[2] < 70);
    }
  }
}

static void
test_each_switch_changes_the_picture (void)
{
  static const char *const others[] = {
    "fruittrack ! fruitcount ! fruitoverlay draw-ids=false",
    "fruittrack ! fruitcount ! fruitoverlay draw-labels=false",
    "fruittrack ! fruitcount ! fruitoverlay draw-counts=false",
    "fruittrack min-hits=9 ! fruitcount ! fruitoverlay",
    "fruittrack ! fruitcount exclude=0,0.95,0.1,0.05 ! fruitoverlay",
  };
  g_autoptr (GstBuffer) usual = last_frame ("I420", "fruittrack ! fruitcount ! fruitoverlay", 0);

  for (guint i = 0; i < G_N_ELEMENTS (others); i++) {
    g_autoptr (GstBuffer) other = last_frame ("I420", others[i], 0);

    g_assert_false (test_pixels_are_equal (usual, other));
  }
}

/* Equal pictures mean equal boxes and ids; the record's bytes cover the confidences too. */
static void
test_the_record_survives_other_elements (void)
{
  g_autoptr (GstBuffer) before =
      last_frame ("I420", "fruittrack ! videoconvert ! " CAPS " ! fruitoverlay", 0);
  g_autoptr (GstBuffer) after =
      last_frame ("I420", "videoconvert ! " CAPS " ! tee ! queue ! fruittrack ! fruitoverlay", 0);
  g_autoptr (GstBuffer) direct = last_frame ("I420", "fruitdet ! fruittrack", 0);
  g_autoptr (GstBuffer) scaled =
      last_frame ("I420",
                  "fruitdet ! fruittrack ! videoconvert ! videoscale ! "
                  "video/x-raw,format=RGB,width=320,height=180 ! tee ! queue ! fruitoverlay",
                  0);
  const GValue *objects[2];

  g_assert_true (test_pixels_are_equal (before, after));
  for (int i = 0; i < 2; i++)
    objects[i] =
        gst_structure_get_value (gst_custom_meta_get_structure (gst_buffer_get_custom_meta (
                                     i ? scaled : direct, "GstFruitMeta")),
                                 "objects");
  g_assert_cmpuint (g_bytes_get_size (g_value_get_boxed (objects[0])), >,
                    10 * sizeof (FruitObject));
  g_assert_true (g_bytes_equal (g_value_get_boxed (objects[0]), g_value_get_boxed (objects[1])));
}

static void
test_nothing_is_drawn_in_the_wrong_place (void)
{
  static const char *const changes[] = {
    "videocrop left=100",
    "videocrop left=160 top=90",
    "videoflip video-direction=180",
    "videoflip video-direction=90r",
    "videoscale ! video/x-raw,width=400,height=400,pixel-aspect-ratio=1/1",
  };

  for (guint i = 0; i < G_N_ELEMENTS (changes); i++) {
    g_autofree char *counted =
        g_strconcat (changes[i], " ! fruittrack ! fruitcount ! " BOXES_ONLY, NULL);
    g_autoptr (GstBuffer) clean = last_frame ("RGBx", changes[i], 0),
                          drawn = last_frame ("RGBx", counted, 1);
    const GstStructure *record =
        gst_custom_meta_get_structure (gst_buffer_get_custom_meta (drawn, "GstFruitMeta"));
    const gsize notice = gst_buffer_get_size (clean) / 20,
                rest = gst_buffer_get_size (clean) - notice;
    g_autoptr (GstBuffer) clean_rest =
        gst_buffer_copy_region (clean, GST_BUFFER_COPY_MEMORY, notice, rest);
    g_autoptr (GstBuffer) drawn_rest =
        gst_buffer_copy_region (drawn, GST_BUFFER_COPY_MEMORY, notice, rest);

    g_assert_false (test_pixels_are_equal (clean, drawn));
    g_assert_true (test_pixels_are_equal (clean_rest, drawn_rest));
    g_assert_cmpint (
        test_get_int (gst_value_get_structure (gst_structure_get_value (record, "counts")),
                      "count"),
        >, 10);
  }
}

static void
test_another_branch_never_sees_the_drawing (void)
{
  g_autoptr (GstBuffer) clean = last_frame ("I420", "identity", 0);
  g_autoptr (GstBuffer) branch =
      last_frame ("I420", "tee name=t ! queue ! fruitoverlay ! fakesink t. ! queue", 0);

  g_assert_true (test_pixels_are_equal (clean, branch));
}

static void
test_read_only_memory_is_copied (void)
{
  g_autoptr (GstBuffer) clean = last_frame ("RGB", "identity", 0);
  g_autoptr (GstHarness) harness = gst_harness_new ("fruitoverlay");
  gpointer pixels;
  gsize size;

  gst_buffer_extract_dup (clean, 0, gst_buffer_get_size (clean), &pixels, &size);
  gst_harness_set_src_caps_str (harness, CAPS);

  g_autoptr (GstBuffer) drawn = gst_harness_push_and_pull (
      harness,
      gst_buffer_new_wrapped_full (GST_MEMORY_FLAG_READONLY, pixels, size, 0, size, NULL, NULL));
  g_assert_false (test_pixels_are_equal (clean, drawn));
  g_assert_cmpint (gst_buffer_memcmp (clean, 0, pixels, size), ==, 0);
  g_free (pixels);
}

/* Memory as a hardware decoder gives it, which the CPU cannot map. */
G_DECLARE_FINAL_TYPE (Sealed, sealed, TEST, SEALED, GstAllocator)
struct _Sealed {
  GstAllocator parent;
};
G_DEFINE_TYPE (Sealed, sealed, GST_TYPE_ALLOCATOR)

static gpointer
refuse_map (GstMemory *memory, gsize size, GstMapFlags flags)
{
  return NULL;
}

static void
free_sealed (GstAllocator *allocator, GstMemory *memory)
{
  g_free (memory);
}

static void
sealed_class_init (SealedClass *class)
{
  GST_ALLOCATOR_CLASS (class)->free = free_sealed;
}

static void
sealed_init (Sealed *self)
{
  self->parent.mem_map = refuse_map;
}

static void
test_unmappable_memory_is_a_clear_error (void)
{
  static const char *const elements[] = { "fruitdet", "fruitoverlay" };
  const gsize size = (gsize) 640 * 360 * 3;
  g_autoptr (GstAllocator) allocator =
      gst_object_ref_sink (g_object_new (sealed_get_type (), NULL));

  for (guint i = 0; i < G_N_ELEMENTS (elements); i++) {
    g_autoptr (GstHarness) harness = gst_harness_new (elements[i]);
    g_autoptr (GstBus) bus = gst_bus_new ();
    GstBuffer *buffer = gst_buffer_new ();
    GstMemory *memory = g_new0 (GstMemory, 1);
    GError *error = NULL;

    gst_memory_init (memory, 0, allocator, NULL, size, 0, 0, size);
    gst_buffer_append_memory (buffer, memory);
    gst_element_set_bus (harness->element, bus);
    gst_harness_set_src_caps_str (harness, CAPS);
    g_assert_cmpint (gst_harness_push (harness, buffer), ==, GST_FLOW_ERROR);

    g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
    gst_message_parse_error (message, &error, NULL);
    assert_error_says (error, "memory that the CPU cannot reach");
    gst_element_set_bus (harness->element, NULL);
  }
}

int
main (int argc, char **argv)
{
  test_init_gstreamer (&argc, &argv);
  g_test_add_func ("/fruitoverlay/boxes-land-on-the-fruit-in-every-family",
                   test_boxes_land_on_the_fruit_in_every_family);
  g_test_add_func ("/fruitoverlay/each-switch-changes-the-picture",
                   test_each_switch_changes_the_picture);
  g_test_add_func ("/fruitoverlay/the-record-survives-other-elements",
                   test_the_record_survives_other_elements);
  g_test_add_func ("/fruitoverlay/nothing-is-drawn-in-the-wrong-place",
                   test_nothing_is_drawn_in_the_wrong_place);
  g_test_add_func ("/fruitoverlay/another-branch-never-sees-the-drawing",
                   test_another_branch_never_sees_the_drawing);
  g_test_add_func ("/fruitoverlay/read-only-memory-is-copied", test_read_only_memory_is_copied);
  g_test_add_func ("/fruitoverlay/unmappable-memory-is-a-clear-error",
                   test_unmappable_memory_is_a_clear_error);
  return g_test_run ();
}
