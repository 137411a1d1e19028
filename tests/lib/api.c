/* Built against the shared library and the installed headers alone. */
#include <fruitdet/fruitdet.h>

static void
test_a_grey_frame_has_no_fruit (void)
{
  g_autofree char *pixels = g_strnfill ((gsize) 64 * 48, 'x');
  const FruitFrame frame = { FRUIT_FORMAT_GRAY8, 64, 48, { (guint8 *) pixels }, { 64 } };
  g_autoptr (FruitModel) model = fruit_model_open (NULL, NULL);
  g_autoptr (FruitDetector) detector = fruit_detector_new (model, NULL, NULL);
  g_autoptr (FruitTracker) tracker = fruit_tracker_new (NULL);
  g_autoptr (FruitCounter) counter = fruit_counter_new (NULL, NULL);
  FruitDetections *tracked =
      fruit_tracker_update (tracker, fruit_detector_run (detector, &frame, NULL), &frame, 0);
  const FruitCounts *counts = fruit_counter_update (counter, tracked, 0);

  g_assert_true (counts->known);
  g_assert_cmpuint (counts->total, ==, 0);
}

static void
test_a_missing_model_is_a_file_error (void)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (fruit_model_open ("/no/such.safetensors", &error));
  g_assert_error (error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/api/a-grey-frame-has-no-fruit", test_a_grey_frame_has_no_fruit);
  g_test_add_func ("/api/a-missing-model-is-a-file-error", test_a_missing_model_is_a_file_error);
  return g_test_run ();
}
