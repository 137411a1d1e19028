/* Direct convolution, with norm, ReLU or attention applied in registers. Part of template.h. */
#pragma once

/* Good to 2e-6: two to a power, split into a whole exponent and a polynomial for the rest. */
INLINE Floats
sigmoid (Floats x)
{
  const float rounder = 0x1.8p23f;
  const Floats power = min_floats (max_floats (x * -1.44269504f, splat (-60)), splat (60));
  const Floats whole = power + rounder, f = power - (whole - rounder);
  const Floats rest =
      1 + f * (0.69312420f + f * (0.24022349f + f * (0.05590643f + f * 0.00967101f)));
  const Floats exponent = (Floats) (((Words) whole - 0x4b400000 + 127) << 23);

  return 1 / (1 + rest * exponent);
}

/* (1 + sigmoid (x)) / 2 to within 0.0011, a quarter of a byte's step, at half the cost. */
INLINE Floats
half_gain_for_bytes (Floats x)
{
  x = min_floats (max_floats (x, splat (-5.5f)), splat (5.5f));

  const Floats s = x * x;
  return 0.75f +
         x * (0.12333817f + s * (-8.5747107e-3f +
                                 s * (4.6875921e-4f + s * (-1.3710047e-5f + s * 1.5749323e-7f))));
}

INLINE void
finish_plane (const FruitRowJob *job, const Words *sums, FruitStorage in, FruitStorage out,
              bool is_gate, int plane, ptrdiff_t x)
{
  const Operands operands = in == FRUIT_STORAGE_U8 ? OPERANDS_BYTES : OPERANDS_FLOATS;
  uint8_t *pixels = job->out[0] + plane * job->out_plane_bytes + x * fruit_pixel_bytes (out);
  const uint8_t *gated = is_gate ? job->taps[plane] + x * fruit_pixel_bytes (in) : NULL;
  const float floor = job->floor;
  Floats scale[PARTS], bias[PARTS];

  UNROLL
  for (int i = 0; i < PARTS; i++) {
    scale[i] = ((const Floats *) job->scale)[plane * PARTS + i];
    bias[i] = ((const Floats *) job->bias)[plane * PARTS + i];
  }
  UNROLL
  for (int first = 0; first < TILE_PIXELS * PARTS; first += 4) {
    Floats values[4];

    UNROLL
    for (int i = 0; i < 4; i++) {
      values[i] = sum_to_floats (operands, sums[first + i]) * scale[i % PARTS] + bias[i % PARTS];
      if (is_gate && in == FRUIT_STORAGE_U8)
        values[i] = load_values (in, gated, first + i) * half_gain_for_bytes (values[i]);
      else if (is_gate)
        values[i] = load_values (in, gated, first + i) * (1 + sigmoid (values[i]));
    }
    store_values (out, pixels, first, values, floor);
  }
}

INLINE void
convolve_planes (const FruitRowJob *job, FruitStorage in, bool is_gate, ptrdiff_t step,
                 int first_plane, int n_planes)
{
  const ptrdiff_t weights_per_plane = (ptrdiff_t) job->n_taps * job->words * FRUIT_WEIGHT_ROW_BYTES;
  const Product product = { job->taps, job->n_taps, job->words,
                            (const uint8_t *) job->weights + first_plane * weights_per_plane,
                            weights_per_plane };

  for (ptrdiff_t x = 0; x < job->width; x += TILE_PIXELS) {
    Tile tile;

    multiply (tile, in == FRUIT_STORAGE_U8 ? OPERANDS_BYTES : OPERANDS_FLOATS, n_planes,
              TILE_PIXELS, &product, x * step, step, first_plane == 0);
    UNROLL
    for (int p = 0; p < n_planes; p++) {
      if (is_gate)
        finish_plane (job, tile[p], in, in, true, first_plane + p, x);
      else if (job->out_storage == FRUIT_STORAGE_U8)
        finish_plane (job, tile[p], in, FRUIT_STORAGE_U8, false, first_plane + p, x);
      else
        finish_plane (job, tile[p], in, FRUIT_STORAGE_F32, false, first_plane + p, x);
    }
  }
}

INLINE void
convolve_at_step (const FruitRowJob *job, FruitStorage in, bool is_gate, ptrdiff_t step)
{
  int plane = 0;

  for (; plane + TILE_PLANES <= job->n_out_planes; plane += TILE_PLANES)
    convolve_planes (job, in, is_gate, step, plane, TILE_PLANES);
  if (TILE_PLANES > 1 && plane < job->n_out_planes)
    convolve_planes (job, in, is_gate, step, plane, 1);
}

/* A step known to the compiler makes a tile's addresses constants, and frees registers. */
INLINE void
convolve (const FruitRowJob *job, FruitStorage in)
{
  const ptrdiff_t step = (ptrdiff_t) job->pixel_bytes * job->stride, pixel = fruit_pixel_bytes (in);
  const ptrdiff_t image_at_stride_2 = 2 * FRUIT_WORD_BYTES;

  if (step == pixel)
    convolve_at_step (job, in, false, pixel);
  else if (step == 2 * pixel)
    convolve_at_step (job, in, false, 2 * pixel);
  else if (in == FRUIT_STORAGE_U8 && step == image_at_stride_2)
    convolve_at_step (job, in, false, image_at_stride_2);
  else
    convolve_at_step (job, in, false, step);
}

INLINE void
gate (const FruitRowJob *job, FruitStorage in)
{
  convolve_at_step (job, in, true, fruit_pixel_bytes (in));
}
