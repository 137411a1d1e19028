#include "count/flow.h"

#include <stdlib.h>
#include <string.h>

/* The copies have this size whatever the frame's shape, so that their rows are whole vectors. */
#define WIDTH 128
#define HEIGHT 96
#define REACH_X 24
#define REACH_Y 16

/* The best difference must be this far below the mean one, as a share and in grey levels. */
#define MAX_DIFFERENCE_SHARE 0.7f
#define MIN_CONTRAST 1.0f

typedef guint8 Thumbnail[HEIGHT][WIDTH];

struct FruitFlow {
  FruitScaler *scaler;
  FruitFormat format;
  int width, height;
  gboolean has_previous;
  Thumbnail previous, current;
  guint8 colour[HEIGHT][WIDTH][4];
};

FruitFlow *
fruit_flow_new (void)
{
  return g_new0 (FruitFlow, 1);
}

void
fruit_flow_free (FruitFlow *self)
{
  g_clear_pointer (&self->scaler, fruit_scaler_free);
  g_free (self);
}

/* Less its mean, so that a change of exposure is no difference. */
static void
take_thumbnail (FruitFlow *self, const FruitFrame *frame)
{
  int sum = 0;

  if (!self->scaler || frame->format != self->format || frame->width != self->width ||
      frame->height != self->height) {
    g_clear_pointer (&self->scaler, fruit_scaler_free);
    self->scaler = fruit_scaler_new (
        frame->format, (FruitRect){ 0, 0, frame->width, frame->height }, WIDTH, HEIGHT, 1);
    self->format = frame->format;
    self->width = frame->width;
    self->height = frame->height;
    self->has_previous = FALSE;
  }
  fruit_scaler_run (self->scaler, frame, &self->colour[0][0][0], sizeof self->colour[0]);

  for (int y = 0; y < HEIGHT; y++) {
    for (int x = 0; x < WIDTH; x++)
      sum += self->colour[y][x][1];
  }
  for (int y = 0; y < HEIGHT; y++) {
    for (int x = 0; x < WIDTH; x++)
      self->current[y][x] = CLAMP (self->colour[y][x][1] + 128 - sum / (WIDTH * HEIGHT), 0, 255);
  }
}

/* The mean absolute difference over the middle of the picture, on every `row_step`th row. */
static float
difference (const FruitFlow *self, int dx, int dy, int row_step)
{
  int sum = 0;

  for (int y = REACH_Y; y < HEIGHT - REACH_Y; y += row_step) {
    const guint8 *before = &self->previous[y][REACH_X], *now = &self->current[y + dy][REACH_X + dx];

    for (int x = 0; x < WIDTH - 2 * REACH_X; x++)
      sum += abs (before[x] - now[x]);
  }
  return (float) (sum * row_step) / ((WIDTH - 2 * REACH_X) * (HEIGHT - 2 * REACH_Y));
}

/* Absolute differences form a V around their minimum. */
static float
vertex (float before, float middle, float after)
{
  return CLAMP ((before - after) / (2 * MAX (MAX (before, after) - middle, 1e-3f)), -1, 1);
}

static gboolean
search (const FruitFlow *self, FruitPoint *shift)
{
  float lowest = G_MAXFLOAT, mean = 0;
  int x = 0, y = 0;

  for (int dy = 1 - REACH_Y; dy < REACH_Y; dy++) {
    for (int dx = 1 - REACH_X; dx < REACH_X; dx++) {
      const float value = difference (self, dx, dy, 4);

      mean += value / ((2 * REACH_X - 1) * (2 * REACH_Y - 1));
      if (value < lowest) {
        lowest = value;
        x = dx;
        y = dy;
      }
    }
  }

  const float middle = difference (self, x, y, 1);
  shift->x = (x + vertex (difference (self, x - 1, y, 1), middle, difference (self, x + 1, y, 1))) *
             self->width / WIDTH;
  shift->y = (y + vertex (difference (self, x, y - 1, 1), middle, difference (self, x, y + 1, 1))) *
             self->height / HEIGHT;
  return lowest < MAX_DIFFERENCE_SHARE * mean && lowest < mean - MIN_CONTRAST;
}

gboolean
fruit_flow_update (FruitFlow *self, const FruitFrame *frame, FruitPoint *shift)
{
  if (!frame || frame->width < WIDTH || frame->height < HEIGHT) {
    self->has_previous = FALSE;
    return FALSE;
  }
  take_thumbnail (self, frame);

  const gboolean found = self->has_previous && search (self, shift);
  memcpy (self->previous, self->current, sizeof self->current);
  self->has_previous = TRUE;
  return found;
}
