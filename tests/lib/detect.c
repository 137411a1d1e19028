#include <string.h>

#include "detect/suppress.h"
#include "support/support.h"

#define OPTIONS ((FruitDetectorOptions) FRUIT_DETECTOR_OPTIONS_INIT)

static FruitDetector *
detector_new (const FruitDetectorOptions *options)
{
  g_autoptr (FruitModel) model = fruit_model_open (NULL, NULL);
  g_autoptr (GError) error = NULL;
  FruitDetector *detector = fruit_detector_new (model, options, &error);

  g_assert_no_error (error);
  return detector;
}

static const FruitBox *
true_box (const TestScene *scene, guint index)
{
  return &g_array_index (scene->truth, FruitObject, index).box;
}

static guint
count_found (const FruitDetections *detections, const TestScene *scene)
{
  guint n = 0;

  for (guint i = 0; i < scene->truth->len; i++)
    n += test_count_overlapping (detections, true_box (scene, i), 0.5f) > 0;
  return n;
}

/* The fruit that the detector is surest of, away from the frame's edges. */
static FruitRect
clearest_fruit (const TestScene *scene, int margin)
{
  g_autoptr (FruitDetector) detector = detector_new (NULL);
  const FruitDetections *detections = fruit_detector_run (detector, &scene->frame, NULL);

  for (guint i = 0; i < detections->n_objects; i++) {
    const FruitRect rect = fruit_box_round (&detections->objects[i].box);

    if (MIN (rect.x, rect.y) > margin && rect.x + margin < scene->frame.width &&
        rect.y + margin < scene->frame.height)
      return rect;
  }
  g_assert_not_reached ();
}

/* A frame of copies of one fruit, each in a square cell with it in the middle. */
static TestScene
lattice_new (int cell, int columns, int rows)
{
  g_auto (TestScene) scene = test_scene_new (1, 10, 960, 540);
  const FruitRect fruit = clearest_fruit (&scene, 100);
  const int left = (cell - fruit.width) / 2, top = (cell - fruit.height) / 2,
            width = cell * columns;
  const FruitFrame patch = test_crop (&scene.frame, fruit.x - left, fruit.y - top, cell, cell);
  const TestScene self = { { patch.format,
                             width,
                             cell * rows,
                             { g_malloc_n ((gsize) cell * rows, 4 * (gsize) width) },
                             { 4 * width } },
                           g_array_new (FALSE, FALSE, sizeof (FruitObject)) };

  for (int i = 0; i < columns * rows; i++) {
    const int x = i % columns * cell, y = i / columns * cell;
    const FruitObject object = { { x + left, y + top, fruit.width, fruit.height } };

    for (int row = 0; row < cell; row++)
      memcpy (test_crop (&self.frame, x, y + row, 1, 1).planes[0],
              test_crop (&patch, 0, row, 1, 1).planes[0], 4 * (gsize) cell);
    g_array_append_val (self.truth, object);
  }
  return self;
}

static void
test_finds_the_drawn_fruit (void)
{
  g_auto (TestScene) scene = test_scene_new (2, 20, 1280, 720);
  g_autoptr (FruitDetector) detector = detector_new (NULL);
  const FruitDetections *detections = fruit_detector_run (detector, &scene.frame, NULL);

  g_assert_cmpuint (scene.truth->len, >, 25);
  g_assert_cmpfloat (count_found (detections, &scene), >=, 0.9 * scene.truth->len);
  g_assert_cmpfloat (detections->n_objects, <=, 1.2 * scene.truth->len);
  g_assert_cmpint (fruit_detector_get_input_size (detector), ==, 960);
}

static void
test_fruit_on_every_edge_is_clipped_and_kept (void)
{
  static const int sizes[][2] = { { 201, 130 }, { 130, 201 } };
  g_auto (TestScene) scene = test_scene_new (1, 10, 960, 540);
  g_autoptr (FruitDetector) detector = detector_new (NULL);
  const FruitRect fruit = clearest_fruit (&scene, 205);
  const int cut = fruit.width / 6;

  for (int i = 0; i < 8; i++) {
    const int width = sizes[i / 4][0], height = sizes[i / 4][1], edge = i % 4;
    const int x = edge == 0 ? -cut : edge == 1 ? width - fruit.width + cut : width / 2;
    const int y = edge == 2 ? -cut : edge == 3 ? height - fruit.height + cut : height / 2;
    const FruitFrame frame = test_crop (&scene.frame, fruit.x - x, fruit.y - y, width, height);
    const FruitBox wanted =
        fruit_box_clip (&(FruitBox){ x, y, fruit.width, fruit.height }, width, height);
    const FruitDetections *detections = fruit_detector_run (detector, &frame, NULL);

    g_assert_cmpuint (test_count_overlapping (detections, &wanted, 0.6f), ==, 1);
    for (guint k = 0; k < detections->n_objects; k++) {
      const FruitBox *box = &detections->objects[k].box;

      g_assert_true (box->x >= 0 && box->y >= 0 && box->x + box->width <= width + 1e-3 &&
                     box->y + box->height <= height + 1e-3);
    }
  }
}

static void
test_two_thousand_fruit_are_all_reported (void)
{
  g_auto (TestScene) scene = lattice_new (48, 50, 40);
  FruitDetectorOptions options = OPTIONS;

  options.input_size = 1600;
  g_autoptr (FruitDetector) detector = detector_new (&options);
  const FruitDetections *detections = fruit_detector_run (detector, &scene.frame, NULL);
  g_assert_cmpuint (detections->n_objects, ==, 2000);
  g_assert_cmpuint (count_found (detections, &scene), ==, 2000);
  g_assert_false (detections->truncated);

  options.max_detections = 300;
  g_autoptr (FruitDetector) limited = detector_new (&options);
  detections = fruit_detector_run (limited, &scene.frame, NULL);
  g_assert_cmpuint (detections->n_objects, ==, 300);
  g_assert_true (detections->truncated);
}

/* Threads divide a frame into stripes, and in this one every seam runs through touching fruit. */
static void
test_seams_neither_split_nor_merge (void)
{
  g_auto (TestScene) scene = lattice_new (34, 5, 19);
  FruitDetectorOptions options = OPTIONS;

  for (options.threads = 1; options.threads <= 7; options.threads += 2) {
    g_autoptr (FruitDetector) detector = detector_new (&options);
    const FruitDetections *detections = fruit_detector_run (detector, &scene.frame, NULL);

    g_assert_cmpuint (detections->n_objects, ==, scene.truth->len);
    g_assert_cmpuint (count_found (detections, &scene), ==, scene.truth->len);
  }
}

static void
test_auto_size_finds_far_fruit (void)
{
  g_auto (TestScene) scene = lattice_new (48, 130, 4);
  FruitDetectorOptions options = OPTIONS;
  g_autoptr (FruitDetector) video = detector_new (&options);

  g_assert_cmpuint (count_found (fruit_detector_run (video, &scene.frame, NULL), &scene), <,
                    scene.truth->len / 2);
  for (int frame = 0; frame < 12; frame++)
    fruit_detector_run (video, &scene.frame, NULL);
  g_assert_cmpfloat (count_found (fruit_detector_run (video, &scene.frame, NULL), &scene), >,
                     0.95 * scene.truth->len);

  options.still = TRUE;
  g_autoptr (FruitDetector) photo = detector_new (&options);
  g_assert_cmpfloat (count_found (fruit_detector_run (photo, &scene.frame, NULL), &scene), >,
                     0.95 * scene.truth->len);
}

static void
test_auto_size_finds_close_fruit (void)
{
  g_auto (TestScene) scene = test_scene_new (1, 10, 960, 540);
  const FruitRect fruit = clearest_fruit (&scene, 100);
  const int zoom = 12, side = 80 * zoom;
  g_autofree guint32 *pixels = g_new (guint32, (gsize) side * side);
  const FruitFrame frame = { FRUIT_FORMAT_BGRX, side, side, { (guint8 *) pixels }, { 4 * side } };
  const FruitBox wanted =
      fruit_box_scale (&(FruitBox){ 25, 25, fruit.width, fruit.height }, zoom, zoom);
  FruitDetectorOptions options = OPTIONS;

  for (int i = 0; i < side * side; i++)
    memcpy (&pixels[i],
            test_crop (&scene.frame, fruit.x - 25 + i % side / zoom, fruit.y - 25 + i / side / zoom,
                       1, 1)
                .planes[0],
            4);
  options.still = TRUE;
  g_autoptr (FruitDetector) detector = detector_new (&options);
  g_assert_cmpuint (
      test_count_overlapping (fruit_detector_run (detector, &frame, NULL), &wanted, 0.6f), ==, 1);
  g_assert_cmpint (fruit_detector_get_input_size (detector), <, 960);
}

static void
test_classes_rename_and_never_drop (void)
{
  static const char *const cases[][3] = {
    { NULL, "apple", "fruit" },
    { "Mango", "Mango", "Mango" },
    { " PEAR ", "pear", "pear" },
    { "pear, tomato", "pear", "tomato" },
  };
  g_auto (TestScene) scene = test_scene_new (2, 20, 960, 540);
  FruitDetectorOptions options = OPTIONS;
  guint n_unnamed = 0;

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    options.classes = cases[i][0];
    g_autoptr (FruitDetector) detector = detector_new (&options);
    const FruitDetections *detections = fruit_detector_run (detector, &scene.frame, NULL);

    n_unnamed = i == 0 ? detections->n_objects : n_unnamed;
    g_assert_cmpuint (detections->n_objects, ==, MAX (n_unnamed, 1));
    for (guint k = 0; k < detections->n_objects; k++)
      g_assert_true (g_strv_contains ((const char *[]){ cases[i][1], cases[i][2], NULL },
                                      g_quark_to_string (detections->objects[k].label)));
  }
}

static void
test_region_and_sizes_filter (void)
{
  g_auto (TestScene) scene = test_scene_new (2, 40, 960, 540);
  FruitDetectorOptions options = OPTIONS;

  options.region = "0.5,0.25,0.5,0.75";
  options.min_size = 28 / 960.0f;
  options.max_size = 34 / 960.0f;
  g_autoptr (FruitDetector) detector = detector_new (&options);
  const FruitDetections *detections = fruit_detector_run (detector, &scene.frame, NULL);

  g_assert_cmpuint (count_found (detections, &scene), >, 5);
  for (guint i = 0; i < detections->n_objects; i++) {
    const FruitBox *box = &detections->objects[i].box;

    g_assert_true (box->x >= 480 && box->y >= 135);
    g_assert_cmpfloat_with_epsilon (fruit_box_longer_side (box), 31, 3.01);
  }
}

static void
test_bad_frames_are_errors (void)
{
  g_autoptr (FruitDetector) detector = detector_new (NULL);
  guint8 pixel[4] = { 0 };
  GError *error = NULL;

  g_assert_null (fruit_detector_run (
      detector, &(FruitFrame){ FRUIT_FORMAT_RGB, 20000, 1, { pixel }, { 60000 } }, &error));
  assert_error_says (error, "20000x1");
  g_assert_null (fruit_detector_run (
      detector, &(FruitFrame){ FRUIT_FORMAT_NV12, 1, 1, { pixel }, { 1 } }, &error));
  assert_error_says (error, "plane 1");
  g_assert_cmpuint (
      fruit_detector_run (detector, &(FruitFrame){ FRUIT_FORMAT_RGB, 1, 1, { pixel }, { 3 } }, NULL)
          ->n_objects,
      ==, 0);
}

static void
test_suppression_equals_all_pairs (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (FruitSuppressor) suppressor = fruit_suppressor_new ();

  for (int round = 0; round < 50; round++) {
    g_autoptr (GArray) candidates = g_array_new (FALSE, FALSE, sizeof (FruitCandidate));
    const float threshold = round % 10 / 10.0f;
    FruitCandidate kept[300];
    guint n_kept = 0;

    for (guint i = 0; i < G_N_ELEMENTS (kept); i++) {
      const FruitCandidate candidate = {
        { g_rand_int_range (random, 0, 300), g_rand_int_range (random, 0, 300),
          g_rand_int_range (random, 5, 90), g_rand_int_range (random, 5, 90) },
        1 - i / 400.0f
      };
      gboolean survives = TRUE;

      for (guint k = 0; k < n_kept; k++)
        survives &= fruit_box_iou (&kept[k].box, &candidate.box) <= threshold;
      if (survives)
        kept[n_kept++] = candidate;
      g_array_insert_val (candidates, g_rand_int_range (random, 0, (int) i + 1), candidate);
    }
    fruit_suppressor_run (suppressor, candidates, threshold);
    g_assert_cmpmem (candidates->data, candidates->len * sizeof *kept, kept, n_kept * sizeof *kept);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/detect/finds-the-drawn-fruit", test_finds_the_drawn_fruit);
  g_test_add_func ("/detect/fruit-on-every-edge-is-clipped-and-kept",
                   test_fruit_on_every_edge_is_clipped_and_kept);
  g_test_add_func ("/detect/two-thousand-fruit-are-all-reported",
                   test_two_thousand_fruit_are_all_reported);
  g_test_add_func ("/detect/seams-neither-split-nor-merge", test_seams_neither_split_nor_merge);
  g_test_add_func ("/detect/auto-size-finds-far-fruit", test_auto_size_finds_far_fruit);
  g_test_add_func ("/detect/auto-size-finds-close-fruit", test_auto_size_finds_close_fruit);
  g_test_add_func ("/detect/classes-rename-and-never-drop", test_classes_rename_and_never_drop);
  g_test_add_func ("/detect/region-and-sizes-filter", test_region_and_sizes_filter);
  g_test_add_func ("/detect/bad-frames-are-errors", test_bad_frames_are_errors);
  g_test_add_func ("/detect/suppression-equals-all-pairs", test_suppression_equals_all_pairs);
  return g_test_run ();
}
