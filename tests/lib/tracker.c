#include <malloc.h>
#include <math.h>

#include "base/box.h"
#include "count/tracker.h"
#include "scene/orchard.h"
#include "support/rig.h"
#include "support/support.h"

#define MOVING (&(FruitCounterOptions){ FRUIT_MODE_MOVING, .occlusion_factor = 1 })

/* A row of `n` fruit from x = 0 to `length`, seen from `position`. */
static void
add_row (Rig *rig, guint n, double length, double position)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (guint i = 0; i < n; i++) {
    const double x = g_rand_double_range (random, 0, length);

    rig_add (rig, x - position, g_rand_double_range (random, 50, RIG_HEIGHT - 50));
  }
}

static void
test_fast_pans_leave_the_total_unchanged (void)
{
  static const int steps[] = { 10, 50, 120, 250 };

  for (guint i = 0; i < G_N_ELEMENTS (steps); i++) {
    g_auto (Rig) rig = rig_new (10, NULL);

    for (int position = -RIG_WIDTH; position < 5000; position += steps[i]) {
      add_row (&rig, 120, 5000, position);
      rig_step (&rig, NULL);
    }
    g_assert_cmpuint (rig.counts->total, ==, 120);
    g_assert_cmpint (rig.counts->kind, ==, FRUIT_MODE_MOVING);
    g_assert_true (rig.counts->complete);
  }
}

static void
check_drive (int frame_rate, double shake, gboolean backs_up)
{
  g_autoptr (FruitOrchard) orchard = fruit_orchard_new (frame_rate, 16);
  g_auto (Rig) rig = rig_new (frame_rate, NULL);
  FruitShot shot = { .shake = shake };

  rig.next.width = 480;
  rig.next.height = 270;
  for (; rig.time < 30; shot.time = rig.time) {
    const FruitDetections *truth =
        fruit_orchard_shoot (orchard, &shot, rig.next.width, rig.next.height);
    const double t = rig.time, gear = !backs_up || t < 8 || t >= 17 ? 1
                                      : t >= 10 && t < 15           ? -1
                                                                    : 0;

    g_array_append_vals (rig.objects, truth->objects, truth->n_objects);
    rig_step (&rig, NULL);
    shot.position += 0.3 * gear / frame_rate;
  }
  g_test_message ("%d fps: %u of %u", frame_rate, rig.counts->total,
                  fruit_orchard_get_total (orchard));
  g_assert_cmpfloat_with_epsilon ((double) rig.counts->total / fruit_orchard_get_total (orchard), 1,
                                  0.02);
}

static void
test_true_boxes_give_the_true_total (void)
{
  static const int frame_rates[] = { 5, 10, 15, 30 };

  for (guint i = 0; i < G_N_ELEMENTS (frame_rates); i++) {
    check_drive (frame_rates[i], 0, FALSE);
    check_drive (frame_rates[i], 0.02, FALSE);
    check_drive (frame_rates[i], 0.02, TRUE);
  }
}

static void
test_hidden_fruit_is_carried_along (void)
{
  g_auto (Rig) rig = rig_new (10, MOVING);
  guint id = 0;

  for (int frame = 0; frame < 40; frame++) {
    const double position = 300 * sin (frame / 9.0);

    if (frame < 5 || frame == 39)
      rig_add (&rig, 700 - position, 25);
    add_row (&rig, 20, RIG_WIDTH, position);
    rig_step (&rig, NULL);
    id = frame == 4 ? rig.tracked->objects[0].track : id;
  }
  g_assert_cmpuint (id, >, 0);
  g_assert_cmpuint (rig.tracked->objects[0].track, ==, id);
}

static void
test_weak_boxes_extend_but_start_nothing (void)
{
  g_auto (Rig) rig = rig_new (30, MOVING);

  for (int frame = 0; frame < 90; frame++) {
    for (int i = frame < 5; i < 2; i++) {
      FruitObject *object = rig_add (&rig, 300 + 400 * i, 300);

      object->confidence = 0.25f;
      object->state = FRUIT_STATE_WEAK;
    }
    if (frame < 5)
      rig_add (&rig, 300, 300);
    rig_step (&rig, NULL);
  }
  g_assert_cmpuint (rig.tracked->objects[0].track, ==, 1);
  g_assert_cmpuint (rig.tracked->objects[1].track, ==, 0);
  g_assert_cmpuint (rig.counts->total, ==, 1);
}

static void
test_skipped_frames_get_predicted_boxes (void)
{
  g_auto (Rig) rig = rig_new (30, MOVING);

  for (int frame = 0; frame < 30; frame++) {
    rig.next.inferred = frame % 3 == 0;
    for (int i = 0; i < 5 && rig.next.inferred; i++)
      rig_add (&rig, 1000 + 30 * i * i % 170 - 20 * frame, 100 + 100 * i);
    rig_step (&rig, NULL);
  }
  g_assert_cmpuint (rig.tracked->n_objects, ==, 5);
  g_assert_cmpint (rig.tracked->objects[0].state, ==, FRUIT_STATE_PREDICTED);
  g_assert_cmpfloat_with_epsilon (fruit_box_centre (&rig.tracked->objects[0].box).x, 1000 - 20 * 29,
                                  4);
  g_assert_cmpuint (rig.counts->count, ==, 5);
}

/* While its only fruit is hidden the camera turns back, which only the pixels can tell. */
static void
test_image_motion_bridges_sparse_fruit (void)
{
  g_auto (TestScene) scene = test_scene_new (1, 0, 2 * RIG_WIDTH, RIG_HEIGHT);

  for (int has_pixels = 0; has_pixels <= 1; has_pixels++) {
    g_auto (Rig) rig = rig_new (10, MOVING);

    for (int frame = 0; frame < 24; frame++) {
      const int position = 600 + 60 * (frame < 10 ? frame : 20 - frame);
      const FruitFrame view = test_crop (&scene.frame, position, 0, RIG_WIDTH, RIG_HEIGHT);

      if (frame < 8 || frame > 20)
        rig_add (&rig, 1500 - position, 300);
      rig_step (&rig, has_pixels ? &view : NULL);
    }
    g_assert_cmpuint (rig.counts->total, ==, has_pixels ? 1 : 2);
  }
}

static void
test_a_cut_marks_the_pass_incomplete (void)
{
  g_auto (Rig) rig = rig_new (10, MOVING);

  for (int frame = 0; frame < 20; frame++) {
    add_row (&rig, 400, 12000, 30 * frame + (frame < 10 ? 0 : 8000));
    rig_step (&rig, NULL);
    g_assert_cmpint (rig.counts->complete, ==, frame < 10);
  }
}

static void
test_a_new_resolution_keeps_the_ids (void)
{
  g_auto (Rig) rig = rig_new (10, MOVING);

  for (int frame = 0; frame < 20; frame++) {
    rig.next.width = RIG_WIDTH;
    rig.next.height = RIG_HEIGHT;
    add_row (&rig, 20, 800, -10 * frame - 50);
    for (guint i = 0; frame >= 10 && i < rig.objects->len; i++) {
      FruitBox *box = &g_array_index (rig.objects, FruitObject, i).box;

      *box = fruit_box_scale (box, 0.5f, 0.5f);
      rig.next.width = RIG_WIDTH / 2;
      rig.next.height = RIG_HEIGHT / 2;
    }
    rig_step (&rig, NULL);
  }
  g_assert_cmpuint (rig.counts->total, ==, 20);
}

/* A frame's work is a pass over the tracks kept, so their number stands for its time. */
static void
test_a_million_short_tracks_leave_nothing_behind (void)
{
  enum {
    ROWS = 8,
    SPACING = 64,
    TOP_SPEED = 5 * SPACING,
    LENGTH = 1000000 / ROWS * SPACING
  };
  g_auto (Rig) rig = rig_new (5, MOVING);
  gsize early_bytes = 0;
  guint early_tracks = 0;

  for (int position = 0, speed = 0; position < LENGTH;
       position += speed = MIN (speed + 10, TOP_SPEED)) {
    for (int i = 0; i < RIG_WIDTH / SPACING * ROWS; i++) {
      const int column = position / SPACING + i / ROWS, row = i % ROWS;
      const guint hash = (guint) (column * ROWS + row) * 2654435761u,
                  scatter = (hash ^ hash >> 15) * 2246822519u;

      rig_add (&rig, column * SPACING - position + (int) (scatter >> 26),
               row * 80 + 30 + (scatter >> 20 & 63));
    }
    rig_step (&rig, NULL);
    if (position < LENGTH / 4) {
      early_bytes = MAX (early_bytes, mallinfo2 ().uordblks + mallinfo2 ().hblkhd);
      early_tracks = MAX (early_tracks, fruit_tracker_get_n_tracks (rig.tracker));
    }
  }
  g_assert_cmpfloat_with_epsilon (rig.counts->total, 1000000, 20000);
  g_assert_cmpfloat (fruit_tracker_get_n_tracks (rig.tracker), <=, 1.1 * early_tracks);
  g_assert_cmpfloat (mallinfo2 ().uordblks + mallinfo2 ().hblkhd, <=, 1.1 * early_bytes);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/tracker/fast-pans-leave-the-total-unchanged",
                   test_fast_pans_leave_the_total_unchanged);
  g_test_add_func ("/tracker/true-boxes-give-the-true-total", test_true_boxes_give_the_true_total);
  g_test_add_func ("/tracker/hidden-fruit-is-carried-along", test_hidden_fruit_is_carried_along);
  g_test_add_func ("/tracker/weak-boxes-extend-but-start-nothing",
                   test_weak_boxes_extend_but_start_nothing);
  g_test_add_func ("/tracker/skipped-frames-get-predicted-boxes",
                   test_skipped_frames_get_predicted_boxes);
  g_test_add_func ("/tracker/image-motion-bridges-sparse-fruit",
                   test_image_motion_bridges_sparse_fruit);
  g_test_add_func ("/tracker/a-cut-marks-the-pass-incomplete",
                   test_a_cut_marks_the_pass_incomplete);
  g_test_add_func ("/tracker/a-new-resolution-keeps-the-ids", test_a_new_resolution_keeps_the_ids);
  g_test_add_func ("/tracker/a-million-short-tracks-leave-nothing-behind",
                   test_a_million_short_tracks_leave_nothing_behind);
  return g_test_run ();
}
