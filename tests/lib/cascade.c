/* The shipped cascade as a detector, and its config. */
#include <string.h>

#include "base/box.h"
#include "support/support.h"

static FruitDetector *
cascade_new (FruitPrecision precision, int threads)
{
  g_autoptr (FruitModel) model = fruit_model_open ("cascade", NULL);
  FruitDetectorOptions options = FRUIT_DETECTOR_OPTIONS_INIT;

  options.input_size = 960;
  options.precision = precision;
  options.threads = threads;
  return fruit_detector_new (model, &options, NULL);
}

static void
test_it_finds_the_fruit_once (void)
{
  g_auto (TestScene) scene = test_scene_new (1, 12, 641, 481);
  g_autoptr (FruitDetector) detector = cascade_new (FRUIT_PRECISION_AUTO, 2);
  const FruitDetections *found = fruit_detector_run (detector, &scene.frame, NULL);
  guint n_matched = 0;

  for (guint i = 0; i < scene.truth->len; i++) {
    const guint n =
        test_count_overlapping (found, &g_array_index (scene.truth, FruitObject, i).box, 0.5f);

    g_assert_cmpuint (n, <=, 1);
    n_matched += n;
  }
  g_assert_cmpfloat (n_matched, >, 0.6 * scene.truth->len);
  g_assert_cmpfloat (n_matched, >, 0.6 * found->n_objects);
  g_assert_cmpstr (g_quark_to_string (found->objects->label), ==, "apple");
}

static void
test_engines_and_threads_agree (void)
{
  g_auto (TestScene) scene = test_scene_new (2, 12, 320, 200),
                     other = test_scene_new (3, 30, 320, 200);
  g_autoptr (FruitDetector) plain = cascade_new (FRUIT_PRECISION_PORTABLE, 2);
  g_autoptr (FruitDetector) alone = cascade_new (FRUIT_PRECISION_FP32, 1),
                            shared = cascade_new (FRUIT_PRECISION_FP32, 3);

  /* So that anything left from one frame would spoil the next. */
  fruit_detector_run (shared, &other.frame, NULL);

  const FruitDetections *wanted = fruit_detector_run (plain, &scene.frame, NULL);
  const FruitDetections *first = fruit_detector_run (alone, &scene.frame, NULL);
  const FruitDetections *second = fruit_detector_run (shared, &scene.frame, NULL);

  g_assert_cmpuint (wanted->n_objects, >, 3);
  g_assert_cmpuint (first->n_objects, ==, wanted->n_objects);
  g_assert_cmpuint (second->n_objects, ==, wanted->n_objects);
  for (guint i = 0; i < wanted->n_objects; i++) {
    g_assert_cmpuint (test_count_overlapping (first, &wanted->objects[i].box, 0.98f), ==, 1);
    g_assert_cmpmem (&first->objects[i].box, sizeof (FruitBox), &second->objects[i].box,
                     sizeof (FruitBox));
  }
}

static void
test_any_frame_size_works (void)
{
  static const int sizes[][2] = { { 1, 1 }, { 3, 200 }, { 200, 11 }, { 13, 13 }, { 97, 61 } };
  g_auto (TestScene) scene = test_scene_new (1, 12, 320, 200);
  g_autoptr (FruitDetector) detector = cascade_new (FRUIT_PRECISION_AUTO, 2);

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    const FruitFrame frame = test_crop (&scene.frame, 0, 0, sizes[i][0], sizes[i][1]);
    const FruitDetections *found = fruit_detector_run (detector, &frame, NULL);

    g_assert_cmpint (found->width, ==, frame.width);
    for (guint k = 0; k < found->n_objects; k++)
      g_assert_cmpfloat (found->objects[k].box.x + found->objects[k].box.width, <=,
                         frame.width + 1e-3);
  }
}

static void
test_config_errors_name_their_line (void)
{
  static const char *const faults[][2] = {
    { "{name: a, op: conv, channels: 8, kernel: 3}, {name: b, op: head}",
      "c:3: a stage has one head, on a map of one pixel" },
    { "{name: a, op: linear, channels: 8}", "too large for a linear layer" },
    { "{name: a, op: pool}, {name: b, op: pool}, {name: c, op: pool}",
      "'s.c' does not fit a window of 12" },
    { "{name: a, op: dense}", "op must be conv, pool, linear or head" },
    { "{name: a, op: pool, from: image}", "takes no 'from'" },
    { "{name: a, op: pool}", "has no head" },
  };
  g_autoptr (GError) error = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (faults); i++) {
    g_autofree char *text = g_strdup_printf (
        "kind: cascade\nstages:\n- {name: s, window: 12, layers: [%s]}", faults[i][0]);
    g_autoptr (FruitYaml) config = fruit_yaml_parse (text, "c", NULL);

    g_assert_null (fruit_stages_from_config (config, &error));
    assert_error_says (error, faults[i][1]);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/cascade/it-finds-the-fruit-once", test_it_finds_the_fruit_once);
  g_test_add_func ("/cascade/engines-and-threads-agree", test_engines_and_threads_agree);
  g_test_add_func ("/cascade/any-frame-size-works", test_any_frame_size_works);
  g_test_add_func ("/cascade/config-errors-name-their-line", test_config_errors_name_their_line);
  return g_test_run ();
}
