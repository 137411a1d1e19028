#include "data/synth/light.h"

#include "base/numbers.h"

/* It looks at a square grid of points, of which the inner half on each axis lie in the box. */
#define GRID 16

/* Keeps the ratios of dark places, which are mostly noise, near 1. */
#define BLACK_LEVEL 12

/* What lies around a fruit differs in its own colour as well as in its light, in hue far more than
 * in brightness. So only this much of a difference is put down to the light. */
#define BRIGHTNESS_SHARE 0.7f
#define HUE_SHARE 0.2f
#define MAX_GAIN 1.35f

FruitLight
fruit_light_around (const FruitFrame *frame, const FruitBox *box)
{
  FruitLight light = { 0 };
  int n_points = 0;

  for (int i = 0; i < GRID * GRID; i++) {
    const int column = i % GRID, row = i / GRID;
    const float across = 2 * (column + 0.5f) / GRID - 0.5f, down = 2 * (row + 0.5f) / GRID - 0.5f;
    const int x = (int) CLAMP (box->x + across * box->width, 0, frame->width - 1),
              y = (int) CLAMP (box->y + down * box->height, 0, frame->height - 1);

    if (MIN (across, down) > 0 && MAX (across, down) < 1)
      continue;
    for (int c = 0; c < 3; c++)
      light.channels[c] += frame->planes[0][(gsize) y * frame->strides[0] + 3 * x + c];
    n_points++;
  }
  for (int c = 0; c < 3; c++)
    light.channels[c] = roundf (light.channels[c] / n_points);
  return light;
}

/* In doublings: returns that of the brightness, and leaves what each channel adds to it. */
static float
subtract (FruitLight to, FruitLight from, float hue[3])
{
  const gboolean is_known = from.channels[0] + from.channels[1] + from.channels[2] > 0;

  for (int c = 0; c < 3; c++)
    hue[c] =
        is_known ? log2f ((to.channels[c] + BLACK_LEVEL) / (from.channels[c] + BLACK_LEVEL)) : 0;

  const float brightness = (hue[0] + 2 * hue[1] + hue[2]) / 4;
  for (int c = 0; c < 3; c++)
    hue[c] -= brightness;
  return brightness;
}

float
fruit_light_compare (FruitLight a, FruitLight b)
{
  float hue[3];
  const float brightness = subtract (b, a, hue);

  return fabsf (brightness) + 2 * (fabsf (hue[0]) + fabsf (hue[1]) + fabsf (hue[2]));
}

void
fruit_light_find_gains (FruitLight from, FruitLight to, float gains[3])
{
  float hue[3];
  const float brightness = exp2f (BRIGHTNESS_SHARE * subtract (to, from, hue));

  for (int c = 0; c < 3; c++)
    gains[c] = MIN (brightness, MAX_GAIN) * exp2f (HUE_SHARE * hue[c]);
}
