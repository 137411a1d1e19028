#include "data/synth/grabcut.h"

#include <math.h>
#include <string.h>

#include "data/synth/mincut.h"
#include "data/synth/mixture.h"
#include "image/picture.h"

#define ROUNDS 5
#define PAPER_SMOOTHNESS 50

/* Costs are cut in whole numbers, so that no rounding is left to trickle along a path. */
#define UNITS 64

enum {
  BACKGROUND,
  OBJECT,
  N_SIDES
};

typedef struct {
  FruitFrame frame;
  guint8 *marks;
  FruitGrabCutOptions options;

  /* Only guessed pixels are in the graph, which covers this part of the picture. */
  FruitRect open;
  FruitMinCut *graph;

  /* Pixels in the order sure background, guessed, sure object: each side's are then one run. */
  int n_pixels, first_guessed, n_guessed;
  float *channels;
  guint8 *sides;
  int *places, *pulls; /* of the guessed ones: the index of the mark, and the pull so far */
} Cutter;

guint8 *
fruit_grabcut_mark_rectangle (int width, int height, FruitRect rectangle)
{
  guint8 *marks = g_malloc0_n (width, height);

  for (int y = rectangle.y; y < rectangle.y + rectangle.height; y++)
    memset (marks + (gsize) y * width + rectangle.x, FRUIT_MARK_GUESSED | FRUIT_MARK_OBJECT,
            rectangle.width);
  return marks;
}

static inline const guint8 *
pixel_at (const Cutter *self, int x, int y)
{
  return self->frame.planes[0] + (gsize) y * self->frame.strides[0] + 3 * x;
}

static inline int
contrast (const guint8 *a, const guint8 *b)
{
  return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
         (a[2] - b[2]) * (a[2] - b[2]);
}

static double
measure_mean_contrast (const Cutter *self)
{
  gint64 sum = 0, n_pairs = 0;

  for (int d = 0; d < FRUIT_N_DIRECTIONS / 2; d++) {
    const int dx = fruit_directions[d][0], dy = fruit_directions[d][1];
    const int length = self->frame.width - ABS (dx);

    for (int y = 0; y + dy < self->frame.height; y++, n_pairs += length) {
      const guint8 *a = pixel_at (self, dx < 0, y), *b = pixel_at (self, dx > 0, y + dy);
      guint32 row = 0;

      for (int i = 0; i < 3 * length; i++)
        row += (a[i] - b[i]) * (a[i] - b[i]);
      sum += row;
    }
  }
  return sum ? (double) sum / (double) n_pairs : 1;
}

static void
sort_pixels (Cutter *self)
{
  static const int groups[] = { 0, 2, 1, 1 }; /* by mark */
  const int width = self->frame.width, n = self->n_pixels = width * self->frame.height;
  int counts[3] = { 0 }, left = width, right = 0, top = 0, bottom = 0;

  for (int i = 0; i < n; i++)
    counts[groups[self->marks[i]]]++;
  self->first_guessed = counts[0];
  self->n_guessed = counts[1];
  self->channels = g_new (float, 3 * (gsize) n);
  self->sides = g_malloc (n);
  self->places = g_new (int, self->n_guessed);
  self->pulls = g_new0 (int, self->n_guessed);

  int next[] = { 0, counts[0], counts[0] + counts[1] };
  for (int y = 0; y < self->frame.height; y++) {
    for (int x = 0; x < width; x++) {
      const int mark = self->marks[y * width + x], index = next[groups[mark]]++;

      for (int c = 0; c < 3; c++)
        self->channels[(gsize) c * n + index] = pixel_at (self, x, y)[c];
      self->sides[index] = mark & FRUIT_MARK_OBJECT;
      if (!(mark & FRUIT_MARK_GUESSED))
        continue;
      self->places[index - counts[0]] = y * width + x;
      left = MIN (left, x);
      right = MAX (right, x + 1);
      top = bottom ? top : y;
      bottom = y + 1;
    }
  }
  self->open = (FruitRect){ left, top, right - left, bottom - top };
}

/* A link to a sure pixel is a pull to that pixel's side. */
static void
build_graph (Cutter *self)
{
  const int width = self->frame.width, height = self->frame.height;
  const float falloff = (float) (-0.5 / measure_mean_contrast (self));

  self->graph = fruit_min_cut_new (self->open.width, self->open.height);
  for (int i = 0; i < self->n_guessed; i++) {
    const int x = self->places[i] % width, y = self->places[i] / width;

    for (int d = 0; d < FRUIT_N_DIRECTIONS; d++) {
      const int other_x = x + fruit_directions[d][0], other_y = y + fruit_directions[d][1];

      if (other_x < 0 || other_x >= width || other_y < 0 || other_y >= height)
        continue;

      const int mark = self->marks[other_y * width + other_x];
      if (mark & FRUIT_MARK_GUESSED && d >= FRUIT_N_DIRECTIONS / 2)
        continue;

      const int cost = (int) ((d % 2 ? (float) M_SQRT1_2 : 1) * self->options.smoothness * UNITS *
                              expf (falloff * contrast (pixel_at (self, x, y),
                                                        pixel_at (self, other_x, other_y))));
      if (mark & FRUIT_MARK_GUESSED)
        fruit_min_cut_link (self->graph, x - self->open.x, y - self->open.y, d, cost);
      else
        fruit_min_cut_pull (self->graph, x - self->open.x, y - self->open.y, mark ? cost : -cost);
    }
  }
}

/* The costs are those of the guessed pixels. */
static void
cut (Cutter *self, const float *background_costs, const float *object_costs)
{
  const int width = self->frame.width;
  const float *leaning = self->options.leaning;
  /* More than a pixel's links can outweigh, so that no more would change the cut. */
  const float max_odds = FRUIT_N_DIRECTIONS * self->options.smoothness + 1;

  for (int i = 0; i < self->n_guessed; i++) {
    const int place = self->places[i];
    const float odds = background_costs[i] - object_costs[i] + (leaning ? leaning[place] : 0);
    const int pull = (int) (CLAMP (odds, -max_odds, max_odds) * UNITS);

    fruit_min_cut_pull (self->graph, place % width - self->open.x, place / width - self->open.y,
                        pull - self->pulls[i]);
    self->pulls[i] = pull;
  }
  fruit_min_cut_solve (self->graph);
  for (int i = 0; i < self->n_guessed; i++) {
    const int place = self->places[i];
    const int side = fruit_min_cut_is_source (self->graph, place % width - self->open.x,
                                              place / width - self->open.y);

    self->sides[self->first_guessed + i] = side;
    self->marks[place] = FRUIT_MARK_GUESSED | side;
  }
}

static void
iterate (Cutter *self)
{
  const gsize n = self->n_pixels;
  const int starts[] = { 0, self->first_guessed };
  const int lengths[] = { self->first_guessed + self->n_guessed, (int) n - self->first_guessed };
  g_autofree int *nearest = g_new (int, n *N_SIDES);
  g_autofree float *costs = g_new (float, n *N_SIDES);
  FruitMixture mixture;

  for (int round = 0; round < ROUNDS; round++) {
    for (int side = 0; side < N_SIDES; side++) {
      const float *red = self->channels + starts[side];
      const FruitColours colours = { red, red + n, red + 2 * n, lengths[side] };
      const guint8 *sides = self->sides + starts[side];

      if (round == 0) {
        if (!fruit_mixture_start (&mixture, colours, sides, side))
          return;
        fruit_mixture_rate (&mixture, colours, nearest + side * n, costs + side * n);
      }
      if (!fruit_mixture_refit (&mixture, colours, sides, side, nearest + side * n))
        return;
      fruit_mixture_rate (&mixture, colours, nearest + side * n, costs + side * n);
    }
    cut (self, costs + self->first_guessed, costs + n);
  }
}

void
fruit_grabcut (GdkPixbuf *picture, guint8 *marks, const FruitGrabCutOptions *options)
{
  Cutter self = { .frame = fruit_picture_get_frame (picture),
                  .options = options ? *options : (FruitGrabCutOptions){ PAPER_SMOOTHNESS } };

  self.marks = marks;
  sort_pixels (&self);
  if (self.n_guessed > 0) {
    build_graph (&self);
    iterate (&self);
    fruit_min_cut_free (self.graph);
  }
  g_free (self.channels);
  g_free (self.sides);
  g_free (self.places);
  g_free (self.pulls);
}
