#include "train/layers/filters.h"

#include <string.h>

#define SIDE FRUIT_WINOGRAD_IN
#define POINTS FRUIT_WINOGRAD_POINTS

/* The weights between one input plane and one output plane, at one tap. */
#define BLOCK ((gssize) LANES * LANES)

gsize
fruit_filters_size (const FruitFilters *self)
{
  return (gsize) self->n_out * self->n_in * self->n_taps * self->words * LANES;
}

FruitFilters *
fruit_filters_new (const FruitFilters *shape)
{
  const gsize size = fruit_filters_size (shape), header = (sizeof *shape + 63) / 64 * 64;
  const gsize n_points =
      shape->is_winograd ? (gsize) shape->n_out * shape->n_in * POINTS * BLOCK : 0;
  const gsize n_lanes = (gsize) MAX (MAX (shape->n_in, shape->n_out), 1) * POINTS * LANES;
  FruitFilters *self =
      fruit_layer_allocate (header + (2 * size + 2 * n_points + 3 * n_lanes) * sizeof (float));

  *self = *shape;
  self->direct = (float *) ((guint8 *) self + header);
  self->transposed = self->direct + size;
  self->winograd = self->transposed + size;
  self->winograd_transposed = self->winograd + n_points;
  self->bias = self->winograd_transposed + n_points;
  self->zeros = self->bias + n_lanes;
  self->ones = self->zeros + n_lanes;
  for (gsize i = 0; i < n_lanes; i++)
    self->ones[i] = 1;
  return self;
}

/* Of tap 0 in `direct`. */
static gsize
slot_of (const FruitFilters *self, int output, int input)
{
  const gsize pair = (gsize) (output / LANES) * self->n_in + input / LANES;

  return (pair * self->n_taps * self->words + input % LANES) * LANES + output % LANES;
}

/* One pair of planes, from nine blocks to 36. */
FRUIT_VECTORISED static void
transform_blocks (const float *taps, gssize tap_step, float *points, gssize point_step)
{
  const float (*transform)[3] = fruit_winograd_filter_transform;

  for (int y = 0; y < SIDE; y++) {
    float half[3][BLOCK];

    for (int x = 0; x < 3; x++) {
      const float *tap = taps + x * tap_step;

      FRUIT_SIMD
      for (int i = 0; i < BLOCK; i++)
        half[x][i] = transform[y][0] * tap[i] + transform[y][1] * tap[3 * tap_step + i] +
                     transform[y][2] * tap[6 * tap_step + i];
    }
    for (int x = 0; x < SIDE; x++, points += point_step) {
      FRUIT_SIMD
      for (int i = 0; i < BLOCK; i++)
        points[i] = transform[x][0] * half[0][i] + transform[x][1] * half[1][i] +
                    transform[x][2] * half[2][i];
    }
  }
}

static void
transpose_block (const float *block, float *transposed)
{
  for (int row = 0; row < LANES; row++) {
    for (int column = 0; column < LANES; column++)
      transposed[row * LANES + column] = block[column * LANES + row];
  }
}

/* Everything else that one pair of planes needs, from `direct`. */
static void
derive_pair (FruitFilters *self, gssize out, gssize in)
{
  const gssize n_in = self->n_in, n_out = self->n_out, tap_step = n_in * n_out * BLOCK;
  const float *direct = self->direct + (out * n_in + in) * self->n_taps * BLOCK;
  float *transposed = self->transposed + (in * n_out + out) * BLOCK;

  for (int tap = 0; tap < self->n_taps; tap++)
    transpose_block (direct + tap * BLOCK, transposed + tap * tap_step);
  if (!self->is_winograd)
    return;
  transform_blocks (direct, BLOCK, self->winograd + (out * POINTS * n_in + in) * BLOCK,
                    n_in * BLOCK);
  /* Going backward is a convolution too, by the filter turned half round. */
  transform_blocks (transposed + 8 * tap_step, -tap_step,
                    self->winograd_transposed + (in * POINTS * n_out + out) * BLOCK, n_out * BLOCK);
}

void
fruit_filters_pack (FruitFilters *self, const float *weights, const float *bias)
{
  const gsize tap_step = (gsize) self->words * LANES;

  for (int output = 0; output < self->outputs; output++) {
    for (int input = 0; input < self->inputs; input++) {
      float *slot = self->direct + slot_of (self, output, input);

      for (int tap = 0; tap < self->n_taps; tap++)
        slot[tap * tap_step] = *weights++;
    }
  }
  if (bias)
    memcpy (self->bias, bias, self->outputs * sizeof *bias);
  for (int pair = 0; self->words == LANES && pair < self->n_out * self->n_in; pair++)
    derive_pair (self, pair / self->n_in, pair % self->n_in);
}

void
fruit_filters_unpack (const FruitFilters *self, const float *packed, float *weights)
{
  const gsize tap_step = (gsize) self->words * LANES;

  for (int output = 0; output < self->outputs; output++) {
    for (int input = 0; input < self->inputs; input++) {
      const float *slot = packed + slot_of (self, output, input);

      for (int tap = 0; tap < self->n_taps; tap++)
        *weights++ = slot[tap * tap_step];
    }
  }
}
