#include "data/synth/mask.h"

enum {
  OUTSIDE,
  INSIDE,
  SEEN,
  KEPT,
  OPEN_AIR
};

/* Repaints the piece around a pixel, and returns its size. */
static int
flood (FruitMask self, int start, guint8 paint, int *queue)
{
  const int old = self.pixels[start], n_pixels = self.width * self.height;
  int length = 0;

  self.pixels[queue[length++] = start] = paint;
  for (int i = 0; i < length; i++) {
    const int at = queue[i], x = at % self.width;
    const int neighbours[] = { x > 0 ? at - 1 : at, x + 1 < self.width ? at + 1 : at,
                               at - self.width, at + self.width };

    for (guint k = 0; k < G_N_ELEMENTS (neighbours); k++) {
      if (neighbours[k] >= 0 && neighbours[k] < n_pixels && self.pixels[neighbours[k]] == old)
        self.pixels[queue[length++] = neighbours[k]] = paint;
    }
  }
  return length;
}

void
fruit_mask_tidy (FruitMask self)
{
  const int n_pixels = self.width * self.height;
  g_autofree int *queue = g_new (int, n_pixels);
  int most = 0, largest = 0;

  for (int i = 0; i < n_pixels; i++) {
    const int size = self.pixels[i] == INSIDE ? flood (self, i, SEEN, queue) : 0;

    largest = size > most ? i : largest;
    most = MAX (most, size);
  }
  if (most == 0)
    return;
  flood (self, largest, KEPT, queue);
  for (int i = 0; i < n_pixels; i++)
    self.pixels[i] = self.pixels[i] == KEPT ? INSIDE : OUTSIDE;

  for (int i = 0; i < n_pixels; i++) {
    const int x = i % self.width, y = i / self.width;

    if (self.pixels[i] == OUTSIDE &&
        (x == 0 || y == 0 || x == self.width - 1 || y == self.height - 1))
      flood (self, i, OPEN_AIR, queue);
  }
  for (int i = 0; i < n_pixels; i++)
    self.pixels[i] = self.pixels[i] != OPEN_AIR;
}

int
fruit_mask_measure (FruitMask self, int step, int level, FruitRect *extent)
{
  int left = self.width, right = 0, top = self.height, bottom = 0, area = 0;

  for (int y = 0; y < self.height; y++) {
    for (int x = 0; x < self.width; x++) {
      if (self.pixels[((gsize) y * self.width + x) * step] < level)
        continue;
      left = MIN (left, x);
      right = MAX (right, x + 1);
      top = MIN (top, y);
      bottom = y + 1;
      area++;
    }
  }
  *extent = area ? (FruitRect){ left, top, right - left, bottom - top } : (FruitRect){ 0 };
  return area;
}

guint8 *
fruit_mask_blur (FruitMask self)
{
  static const int weights[] = { 1, 4, 6, 4, 1 };
  const int n_pixels = self.width * self.height;
  g_autofree guint8 *across = g_malloc0 (n_pixels);
  guint8 *blurred = g_malloc (n_pixels);

  for (int i = 0; i < n_pixels; i++) {
    for (int k = 0, x = i % self.width - 2; k < 5; k++, x++)
      across[i] += x >= 0 && x < self.width ? weights[k] * self.pixels[i + k - 2] : 0;
  }
  for (int i = 0; i < n_pixels; i++) {
    int sum = 0;

    for (int k = 0, at = i - 2 * self.width; k < 5; k++, at += self.width)
      sum += at >= 0 && at < n_pixels ? weights[k] * across[at] : 0;
    blurred[i] = MIN (sum, 255);
  }
  return blurred;
}
