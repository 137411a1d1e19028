#include <math.h>

#include "base/box.h"
#include "scene/orchard.h"
#include "support/rig.h"
#include "support/support.h"

#define HOUR 3600.0

/* One fruit with a given track, straight into the counter. */
static const FruitCounts *
show (FruitCounter *counter, guint track, const char *label, float x, float y)
{
  FruitObject object = { fruit_box_around ((FruitPoint){ x, y }, 20, 20), 1,
                         g_quark_from_string (label), .track = track };
  FruitDetections detections = {
    1000, 1000, .inferred = TRUE, .tracked = TRUE, .n_objects = 1, .objects = &object
  };

  return fruit_counter_update (counter, &detections, 0);
}

static FruitCounts
walk (const char *line, FruitDirection direction, const char *sides)
{
  g_autoptr (FruitCounter) counter = fruit_counter_new (
      &(FruitCounterOptions){ .line = line, .direction = direction, .occlusion_factor = 1 }, NULL);

  for (; *sides; sides++)
    show (counter, 1, "apple", *sides == 'A' ? 495 : 505, 300);
  return fruit_counter_end_pass (counter);
}

static void
test_jitter_is_no_crossing (void)
{
  const FruitCounts counts = walk ("0.5,0,0.5,1", FRUIT_DIRECTION_ANY, "AAABAAA");

  g_assert_cmpuint (counts.total + counts.forward + counts.backward, ==, 0);
  g_assert_cmpuint (walk ("0.5,0,0.5,1", FRUIT_DIRECTION_ANY, "AAABBAABB").total, ==, 1);
}

static void
test_lines_have_ends_and_directions (void)
{
  g_assert_cmpuint (walk ("0.5,0.5,0.5,1", FRUIT_DIRECTION_ANY, "AABB").total, ==, 0);
  g_assert_cmpuint (walk ("0.5,0,0.5,1", FRUIT_DIRECTION_RIGHT, "AABB").total, ==, 1);
  g_assert_cmpuint (walk ("0.5,1,0.5,0", FRUIT_DIRECTION_RIGHT, "AABB").forward, ==, 1);
  g_assert_cmpuint (walk ("0.5,0,0.5,1", FRUIT_DIRECTION_LEFT, "AABB").total, ==, 0);
  g_assert_cmpuint (walk ("0.5,0,0.5,1", FRUIT_DIRECTION_LEFT, "AABB").backward, ==, 1);
  g_assert_cmpuint (walk ("0.5,0,0.5,1", FRUIT_DIRECTION_LEFT, "BBAA").total, ==, 1);
}

static void
test_long_steps_cross_once (void)
{
  g_auto (Rig) rig =
      rig_new (30, &(FruitCounterOptions){ .line = "0.5,0,0.5,1", .occlusion_factor = 1 });

  for (int x = 30; x < RIG_WIDTH; x += 60) {
    rig_add (&rig, x, 300);
    rig_step (&rig, NULL);
  }
  g_assert_cmpuint (rig.counts->total, ==, 1);
  g_assert_true (rig.tracked->objects[0].counted);
}

static void
test_boxes_without_a_track_never_add (void)
{
  g_autoptr (FruitCounter) counter =
      fruit_counter_new (&(FruitCounterOptions){ FRUIT_MODE_MOVING, .occlusion_factor = 1 }, NULL);

  for (int i = 0; i < 50; i++) {
    const FruitCounts *counts = show (counter, 0, "apple", 20.0f * i, 300);

    g_assert_cmpuint (counts->count, ==, 1);
    g_assert_cmpuint (counts->total, ==, 0);
  }
}

static void
test_zones_labels_yield_and_passes (void)
{
  FruitCounterOptions options = { FRUIT_MODE_MOVING, .zones = "top: 0,0,1,0.5; wedge:0,0,1,0,0,1",
                                  .exclude = "0.8,0.8,0.2,0.2", .occlusion_factor = 1.5,
                                  .fruit_mass = 0.2 };
  g_autoptr (FruitCounter) counter = fruit_counter_new (&options, NULL);

  show (counter, 1, "fruit", 900, 400);
  show (counter, 1, "apple", 100, 400);
  show (counter, 2, "pear", 100, 700);
  show (counter, 3, "pear", 900, 900);
  options.zones = "wedge:0,0,1,0,0,1;top:0,0,1,0.5";
  g_assert_true (fruit_counter_set_options (counter, &options, NULL));
  show (counter, 2, "pear", 100, 700);

  const FruitCounts counts = fruit_counter_end_pass (counter);
  g_assert_cmpuint (counts.total, ==, 2);
  g_assert_cmpuint (counts.labels[0].total, ==, 0);
  g_assert_cmpuint (counts.labels[1].total, ==, 1);
  g_assert_cmpstr (g_quark_to_string (counts.zones[0].name), ==, "wedge");
  g_assert_cmpuint (counts.zones[0].total, ==, 2);
  g_assert_cmpuint (counts.zones[1].total, ==, 1);
  g_assert_cmpfloat_with_epsilon (counts.estimate, 3, 1e-9);
  g_assert_cmpfloat_with_epsilon (counts.mass, 0.6, 1e-9);

  const FruitCounts *next = show (counter, 2, "pear", 100, 700);
  g_assert_cmpuint (next->pass, ==, 2);
  g_assert_cmpuint (next->total, ==, 1);
}

static void
test_bad_geometry_is_named (void)
{
  static const struct {
    FruitCounterOptions options;
    const char *message;
  } cases[] = {
    { { .line = "0.5,0,0.5" }, "line: '0.5,0,0.5' must be four numbers" },
    { { .line = "640,0,640,720" }, "holds 640, but places are fractions" },
    { { .line = "0.5,0.5,0.5,0.5" }, "has no length" },
    { { .line = "0.5,0,0.5,1", .direction = FRUIT_DIRECTION_UP }, "runs along the direction" },
    { { .zones = "0,0,1,1" }, "zones: '0,0,1,1' must be a name" },
    { { .zones = "a:0,0,1,1;a:0,0,1,1" }, "'a' names two zones" },
    { { .zones = "a:0.5,0.5,1,1" }, "'0.5,0.5,1,1' must be x,y,width,height" },
    { { .exclude = "0,0,0.5,0.5,1,1" }, "exclude: '0,0,0.5,0.5,1,1' has no area" },
    { { .exclude = "0,0,nan,1" }, "'0,0,nan,1' must be" },
  };

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    FruitCounterOptions options = cases[i].options;
    GError *error = NULL;

    options.occlusion_factor = 1;
    g_assert_null (fruit_counter_new (&options, &error));
    assert_error_says (error, cases[i].message);
  }
}

static void
test_still_fruit_counts_once_through_a_ramp (void)
{
  for (FruitMode mode = FRUIT_MODE_AUTO; mode <= FRUIT_MODE_MOVING; mode++) {
    g_auto (Rig) rig = rig_new (15, &(FruitCounterOptions){ mode, .occlusion_factor = 1 });

    while (rig.time < 20) {
      const gboolean is_covered = rig.time > 4 && rig.time < 6;

      for (int i = 0; i < 8 && !is_covered; i++) {
        FruitObject *object = rig_add (&rig, 100 + 140 * i, 200 + 90 * (i * i % 5));

        object->confidence = (float) (0.55 + 0.35 * cos (rig.time / 2));
        object->state =
            object->confidence < rig.next.threshold ? FRUIT_STATE_WEAK : FRUIT_STATE_DETECTED;
      }
      rig_step (&rig, NULL);
    }
    g_assert_cmpuint (rig.counts->total, ==, 8);
  }
}

/* What a real detector makes of the truth: misses, jitter and false boxes, and more of them in dim
 * light. */
static void
add_with_faults (Rig *rig, const FruitDetections *truth, GRand *random, double light)
{
  for (guint i = 0; i < truth->n_objects; i++) {
    FruitObject object = truth->objects[i];

    object.box.x += (float) g_rand_double_range (random, -2, 2);
    object.box.y += (float) g_rand_double_range (random, -2, 2);
    object.confidence = (float) g_rand_double_range (random, 0.35, 0.5 + 0.4 * light);
    if (g_rand_double (random) > 0.25 - 0.15 * light)
      g_array_append_val (rig->objects, object);
  }
  if (g_rand_double (random) < 0.2)
    rig_add (rig, g_rand_double_range (random, 1, RIG_WIDTH), 650)->confidence = 0.35f;
}

static void
test_a_fixed_camera_does_not_creep_in_a_day (void)
{
  g_autoptr (FruitOrchard) orchard = fruit_orchard_new (3, 24);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (Rig) rig = rig_new (1, NULL);
  const double calm =
      fruit_orchard_shoot (orchard, &(FruitShot){ 0 }, RIG_WIDTH, RIG_HEIGHT)->n_objects;
  double since_dawn = 0;

  for (int second = 0; second < 24 * HOUR; second++) {
    const double light = 0.3 + cos (2 * G_PI * second / (24 * HOUR)),
                 wind = fabs (sin (second / 1000.0));

    if (second == 21 * HOUR) {
      rig_clear (&rig);
      rig = rig_new (1, NULL);
      since_dawn = 0;
    }
    rig.next.blind = light < 0;
    if (light >= 0)
      add_with_faults (&rig,
                       fruit_orchard_shoot (orchard, &(FruitShot){ 0, second, 0.01 * wind, wind },
                                            RIG_WIDTH, RIG_HEIGHT),
                       random, MIN (light, 1));
    rig_step (&rig, NULL);

    since_dawn = light < 0 ? 0 : since_dawn + 1;
    g_assert_cmpint (rig.counts->kind, ==, FRUIT_MODE_FIXED);
    g_assert_cmpint (rig.counts->known, ==, light >= 0);
    if (since_dawn > 60)
      g_assert_cmpfloat_with_epsilon (rig.counts->total / calm, 1, 0.12);
  }
}

static void
test_a_crawling_camera_counts_everything (void)
{
  g_auto (Rig) rig = rig_new (2, NULL);

  for (int position = -RIG_WIDTH; position < 2000; position += 3) {
    for (int i = 0; i < 40; i++)
      rig_add (&rig, 50 * i - position, 50 + i * i * 37 % 500);
    rig_step (&rig, NULL);
  }
  g_assert_cmpint (rig.counts->kind, ==, FRUIT_MODE_MOVING);
  g_assert_cmpuint (rig.counts->total, ==, 40);
}

static void
test_a_knocked_camera_is_fixed_again (void)
{
  g_auto (Rig) rig = rig_new (5, NULL);

  while (rig.time < 400) {
    for (int i = 0; i < 20; i++)
      rig_add (&rig, 600 + 30 * i - 250 * CLAMP (rig.time - 20, 0, 2), 50 + i * i * 37 % 500);
    rig_step (&rig, NULL);
    g_assert_true (rig.time < 25 || rig.time > 300 || rig.counts->kind == FRUIT_MODE_MOVING);
  }
  g_assert_cmpint (rig.counts->kind, ==, FRUIT_MODE_FIXED);
  g_assert_cmpuint (rig.counts->total, ==, 20);
}

static void
test_a_parked_camera_adds_nothing (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_auto (Rig) rig = rig_new (5, NULL);
  guint on_parking = 0;

  while (rig.time < 600) {
    for (int i = 0; i < 80; i++)
      rig_add (&rig, 50 * i - 200 * MIN (rig.time, 10), 50 + i * i * 37 % 500);
    if (rig.time > 60)
      rig_add (&rig, 100 + (int) rig.time * 97 % 1000, 650 + g_rand_int_range (random, 0, 3));
    rig_step (&rig, NULL);
    on_parking = rig.time < 12 ? rig.counts->total : on_parking;
  }
  g_assert_cmpint (rig.counts->kind, ==, FRUIT_MODE_MOVING);
  g_assert_cmpuint (on_parking, >, 60);
  g_assert_cmpuint (rig.counts->total, ==, on_parking);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/counter/jitter-is-no-crossing", test_jitter_is_no_crossing);
  g_test_add_func ("/counter/lines-have-ends-and-directions", test_lines_have_ends_and_directions);
  g_test_add_func ("/counter/long-steps-cross-once", test_long_steps_cross_once);
  g_test_add_func ("/counter/boxes-without-a-track-never-add",
                   test_boxes_without_a_track_never_add);
  g_test_add_func ("/counter/zones-labels-yield-and-passes", test_zones_labels_yield_and_passes);
  g_test_add_func ("/counter/bad-geometry-is-named", test_bad_geometry_is_named);
  g_test_add_func ("/counter/still-fruit-counts-once-through-a-ramp",
                   test_still_fruit_counts_once_through_a_ramp);
  g_test_add_func ("/counter/a-fixed-camera-does-not-creep-in-a-day",
                   test_a_fixed_camera_does_not_creep_in_a_day);
  g_test_add_func ("/counter/a-parked-camera-adds-nothing", test_a_parked_camera_adds_nothing);
  g_test_add_func ("/counter/a-crawling-camera-counts-everything",
                   test_a_crawling_camera_counts_everything);
  g_test_add_func ("/counter/a-knocked-camera-is-fixed-again",
                   test_a_knocked_camera_is_fixed_again);
  return g_test_run ();
}
