#include <math.h>

#include "base/cpu.h"
#include "image/canvas.h"
#include "image/exposure.h"
#include "image/scaler.h"
#include "support/support.h"

/* Each plane ends where its last row does, so that the sanitizer sees any read or write past it. */
static FruitFrame
random_frame (GRand *random, FruitFormat format, int width, int height)
{
  const FruitLayout *layout = fruit_layout_get (format);
  FruitFrame frame = { format, width, height, .matrix = g_rand_int_range (random, 0, 3),
                       .full_range = g_rand_boolean (random) };

  for (int i = layout->n_components - 1; i >= 0; i--) {
    const FruitComponent *component = &layout->components[i];
    const int plane = component->plane,
              row = fruit_subsample (width, component->shift_x) * component->step;

    if (frame.planes[plane])
      continue;
    frame.strides[plane] = row + g_rand_int_range (random, 0, 9);

    const int size =
        frame.strides[plane] * (fruit_subsample (height, component->shift_y) - 1) + row;
    frame.planes[plane] = g_malloc (size);
    for (int k = 0; k < size; k++)
      frame.planes[plane][k] = g_rand_int (random);
  }
  return frame;
}

static void
free_planes (FruitFrame *frame)
{
  for (int i = 0; i < 3; i++)
    g_free (frame->planes[i]);
}

static double
mean_over (const FruitFrame *frame, int index, const FruitBox *area)
{
  const FruitLayout *layout = fruit_layout_get (frame->format);
  const FruitComponent *component = &layout->components[index % layout->n_components];
  double sum = 0;

  for (int y = (int) area->y; y < MIN (area->y + area->height, frame->height); y++) {
    for (int x = (int) area->x; x < MIN (area->x + area->width, frame->width); x++) {
      const FruitBox shared = fruit_box_intersect (area, &(FruitBox){ x, y, 1, 1 });

      sum += fruit_box_area (&shared) * *fruit_frame_sample_at (frame, component,
                                                                x >> component->shift_x,
                                                                y >> component->shift_y);
    }
  }
  return sum / fruit_box_area (area);
}

static void
check_scaling (GRand *random, FruitFormat format)
{
  FruitFrame frame = random_frame (random, format, g_rand_int_range (random, 1, 150),
                                   g_rand_int_range (random, 1, 40));
  const int left = g_rand_int_range (random, 0, frame.width / 3 + 1),
            top = g_rand_int_range (random, 0, frame.height / 3 + 1);
  const FruitRect source = { left, top, frame.width - left, frame.height - top };
  const int width = g_rand_int_range (random, 1, source.width + 1),
            height = g_rand_int_range (random, 1, source.height + 1);
  g_autoptr (FruitScaler) scaler =
      fruit_scaler_new (format, source, width, height, g_rand_int_range (random, 1, 4));
  g_autofree guint8 *out = g_malloc_n (height, 4 * (gsize) width);
  const float across = (float) source.width / width, down = (float) source.height / height;
  float matrix[3][4];

  fruit_scaler_run (scaler, &frame, out, 4 * (gsize) width);
  fruit_frame_get_rgb_matrix (&frame, matrix);
  for (int i = 0; i < width * height; i++) {
    const int x = i % width, y = i / width;
    const FruitBox area = { left + x * across, top + y * down, across, down };
    const double means[] = { mean_over (&frame, 0, &area), mean_over (&frame, 1, &area),
                             mean_over (&frame, 2, &area) };

    for (int c = 0; c < 3; c++) {
      const double wanted = matrix[c][0] * means[0] + matrix[c][1] * means[1] +
                            matrix[c][2] * means[2] + matrix[c][3];

      g_assert_cmpfloat_with_epsilon (out[4 * i + c], CLAMP (wanted, 0, 255), 4);
    }
  }
  free_planes (&frame);
}

static void
test_scaler_averages_areas (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int round = 0; round < 20 * FRUIT_N_FORMATS; round++) {
    g_setenv ("FRUITDET_ISA", round % 2 ? "generic" : "", TRUE);
    check_scaling (random, round % FRUIT_N_FORMATS);
  }
  g_unsetenv ("FRUITDET_ISA");
}

static void
test_paint_reads_back_and_stays_inside (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  FruitFont *font = fruit_font_new (40);

  for (FruitFormat format = 0; format < FRUIT_N_FORMATS; format++) {
    FruitFrame frame = random_frame (random, format, 33, 21);
    const FruitColour colour =
        format == FRUIT_FORMAT_GRAY8 ? (FruitColour){ 90, 90, 90 } : (FruitColour){ 200, 90, 30 };
    const FruitPaint paint = fruit_paint (&frame, colour);
    g_autoptr (FruitScaler) scaler =
        fruit_scaler_new (format, (FruitRect){ 0, 0, 33, 21 }, 1, 1, 1);
    guint8 mean[4];

    fruit_canvas_tag (&frame, font, "too wide and too high 123", 20, 10, paint, paint);
    fruit_canvas_line (&frame, (FruitPoint){ 50, -9 }, (FruitPoint){ -9, 40 }, 5, paint);
    fruit_canvas_outline (&frame, (FruitRect){ -5, -5, 50, 50 }, 25, paint);
    fruit_scaler_run (scaler, &frame, mean, sizeof mean);
    g_assert_cmpfloat_with_epsilon (mean[0], colour.red, 2.5);
    g_assert_cmpfloat_with_epsilon (mean[1], colour.green, 2.5);
    g_assert_cmpfloat_with_epsilon (mean[2], colour.blue, 2.5);
    free_planes (&frame);
  }
  fruit_font_free (font);
}

static void
test_night_and_glare_are_blind (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  static const int levels[] = { 20, 128, 250 };

  for (int i = 0; i < 3 * FRUIT_N_FORMATS; i++) {
    FruitFrame frame = random_frame (random, i / 3, 64, 48);
    const guint8 level = levels[i % 3];

    fruit_canvas_fill (&frame, (FruitRect){ 0, 0, 64, 48 },
                       fruit_paint (&frame, (FruitColour){ level, level, level }));
    g_assert_cmpint (fruit_frame_is_blind (&frame), ==, level != 128);
    free_planes (&frame);
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/image/scaler-averages-areas", test_scaler_averages_areas);
  g_test_add_func ("/image/paint-reads-back-and-stays-inside",
                   test_paint_reads_back_and_stays_inside);
  g_test_add_func ("/image/night-and-glare-are-blind", test_night_and_glare_are_blind);
  return g_test_run ();
}
