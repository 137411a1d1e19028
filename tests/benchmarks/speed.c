/* Times the C API, for the benchmarks. Each form prints a median in milliseconds.
 *
 *   speed detect WIDTH HEIGHT THREADS < I420    a frame through detector, tracker and counter
 *   speed track FRUIT                           a frame of so many boxes through the tracker */
#include <fruitdet/fruitdet.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define FRAME_RATE 30.0
#define TRACKED_FRAMES 600

static double
now (void)
{
  struct timespec time;

  clock_gettime (CLOCK_MONOTONIC, &time);
  return 1e3 * (double) time.tv_sec + 1e-6 * (double) time.tv_nsec;
}

static void
time_frames (GArray *times, int width, int height, int threads)
{
  const gsize luma = (gsize) width * height;
  g_autofree guint8 *pixels = g_malloc (luma * 3 / 2);
  const FruitFrame frame = { FRUIT_FORMAT_I420,
                             width,
                             height,
                             { pixels, pixels + luma, pixels + luma * 5 / 4 },
                             { width, width / 2, width / 2 } };
  FruitDetectorOptions options = FRUIT_DETECTOR_OPTIONS_INIT;

  options.threads = threads;
  options.keep_weak = TRUE;
  g_autoptr (FruitModel) model = fruit_model_open (NULL, NULL);
  g_autoptr (FruitDetector) detector = fruit_detector_new (model, &options, NULL);
  g_autoptr (FruitTracker) tracker = fruit_tracker_new (NULL);
  g_autoptr (FruitCounter) counter = fruit_counter_new (NULL, NULL);

  while (fread (pixels, luma * 3 / 2, 1, stdin) == 1) {
    const double start = now (), time = times->len / FRAME_RATE;

    fruit_counter_update (
        counter,
        fruit_tracker_update (tracker, fruit_detector_run (detector, &frame, NULL), &frame, time),
        time);
    g_array_append_vals (times, &(double){ now () - start }, 1);
  }
}

/* A 4K camera crosses a frame every three seconds. Fruit covers a fifth of it, at three depths, and
 * each box jitters and is missed one time in ten. */
static void
time_tracking (GArray *times, int n_fruit)
{
  const int width = 3840, height = 2160, frames_of_row = 9;
  const float size = sqrtf (0.2f * width * height / n_fruit);
  g_autoptr (FruitTracker) tracker = fruit_tracker_new (NULL);
  g_autoptr (GArray) objects = g_array_new (FALSE, FALSE, sizeof (FruitObject));
  g_autoptr (GRand) noise = g_rand_new_with_seed (2);

  for (int frame = 0; frame < TRACKED_FRAMES; frame++) {
    g_autoptr (GRand) row = g_rand_new_with_seed (1);

    g_array_set_size (objects, 0);
    for (int i = 0; i < frames_of_row * n_fruit / 0.9; i++) {
      const double x = g_rand_double (row) * frames_of_row * width -
                       (0.95 + 0.05 * (i % 3)) * frame * width / (3 * FRAME_RATE);
      const double y = g_rand_double (row) * (height - size),
                   own = size * g_rand_double_range (row, 0.8, 1.2);

      if (x < 0 || x + own > width || g_rand_double (noise) < 0.1)
        continue;

      const FruitObject object = { { (float) (x + size * g_rand_double_range (noise, -0.05, 0.05)),
                                     (float) y, (float) own, (float) own },
                                   0.8f };
      g_array_append_val (objects, object);
    }

    const FruitDetections detections = { width, height, .inferred = TRUE, .n_objects = objects->len,
                                         .objects = (FruitObject *) objects->data };
    const double start = now ();
    fruit_tracker_update (tracker, &detections, NULL, frame / FRAME_RATE);
    g_array_append_vals (times, &(double){ now () - start }, 1);
  }
}

static int
compare (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static int
number (const char *text)
{
  return (int) strtol (text, NULL, 10);
}

int
main (int argc, char **argv)
{
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (double));

  if (argc == 5 && g_str_equal (argv[1], "detect"))
    time_frames (times, number (argv[2]), number (argv[3]), number (argv[4]));
  else if (argc == 3 && g_str_equal (argv[1], "track"))
    time_tracking (times, number (argv[2]));
  if (times->len == 0)
    return EXIT_FAILURE;
  g_array_sort (times, compare);
  printf ("%f\n", g_array_index (times, double, times->len / 2));
  return EXIT_SUCCESS;
}
