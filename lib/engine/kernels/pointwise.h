/* The kernels that multiply no matrices. Part of template.h. */
#pragma once

INLINE void
affine (const FruitRowJob *job, FruitStorage in)
{
  const FruitStorage out = job->out_storage;
  const ptrdiff_t n_vectors = (ptrdiff_t) job->width * PARTS;
  const float floor = job->floor;

  for (int plane = 0; plane < job->n_out_planes; plane++) {
    const Floats *scale = (const Floats *) job->scale + plane * PARTS;
    const Floats *bias = (const Floats *) job->bias + plane * PARTS;
    const uint8_t *source = job->taps[plane];
    uint8_t *pixels = job->out[0] + plane * job->out_plane_bytes;

    for (ptrdiff_t first = 0; first < n_vectors; first += 4) {
      Floats values[4];

      UNROLL
      for (int i = 0; i < 4; i++)
        values[i] = load_values (in, source, first + i) * scale[i % PARTS] + bias[i % PARTS];
      store_values (out, pixels, first, values, floor);
    }
  }
}

static void
leak (const FruitRowJob *job)
{
  const ptrdiff_t n_vectors = (ptrdiff_t) job->width * PARTS;

  for (int plane = 0; plane < job->n_out_planes; plane++) {
    const Floats *slopes = (const Floats *) job->scale + plane * PARTS;
    const Floats *in = (const Floats *) job->taps[plane];
    Floats *out = (Floats *) (job->out[0] + plane * job->out_plane_bytes);

    for (ptrdiff_t i = 0; i < n_vectors; i++)
      out[i] = max_floats (in[i], splat (0)) + min_floats (in[i], splat (0)) * slopes[i % PARTS];
  }
}

/* out = max (a, b) over at least `size` bytes. `out` may be `a`, with `b` ahead of it. */
INLINE void
max_of_rows (FruitStorage storage, uint8_t *out, const uint8_t *a, const uint8_t *b, ptrdiff_t size)
{
  for (ptrdiff_t i = 0; i < size; i += sizeof (Bytes)) {
    if (storage == FRUIT_STORAGE_U8)
      *(Bytes *) (out + i) = max_bytes (*(const Bytes *) (a + i), *(const Bytes *) (b + i));
    else
      *(Floats *) (out + i) = max_floats (*(const Floats *) (a + i), *(const Floats *) (b + i));
  }
}

/* Zero is no padding for a maximum of signed values: the edge pixels stand in, here, and the caller
 * repeats the edge rows. */
INLINE void
max_pool (const FruitRowJob *job, FruitStorage storage)
{
  const ptrdiff_t pixel = fruit_pixel_bytes (storage), width = job->width, stride = job->stride;
  const ptrdiff_t size = width * stride * pixel;
  const int kernel = job->kernel, padding = job->padding;
  uint8_t *padded = job->scratch, *row = padded + padding * pixel;

  for (int plane = 0; plane < job->n_out_planes; plane++) {
    const uint8_t *const *rows = job->taps + plane * kernel;
    uint8_t *out = job->out[0] + plane * job->out_plane_bytes;

    max_of_rows (storage, row, rows[0], rows[kernel - 1], size);
    for (int y = 1; y < kernel - 1; y++)
      max_of_rows (storage, row, row, rows[y], size);
    for (int i = 0; i < padding; i++)
      memcpy (padded + i * pixel, row, pixel);
    for (int i = 0; i < kernel - stride - padding; i++)
      memcpy (row + size + i * pixel, row + size - pixel, pixel);
    for (int reach = 1; reach < kernel;) {
      const int step = 2 * reach <= kernel ? reach : kernel - reach;

      max_of_rows (storage, padded, padded, padded + step * pixel, size + 2 * padding * pixel);
      reach += step;
    }
    for (ptrdiff_t x = 0; x < width; x++)
      memcpy (out + x * pixel, padded + x * stride * pixel, pixel);
  }
}

INLINE void
upsample (const FruitRowJob *job, FruitStorage storage)
{
  const ptrdiff_t pixel = fruit_pixel_bytes (storage), width = job->width;

  for (int plane = 0; plane < job->n_out_planes; plane++) {
    const uint8_t *in = job->taps[plane];
    uint8_t *out = job->out[0] + plane * job->out_plane_bytes;

    for (ptrdiff_t x = 0; x < width; x += 2, in += pixel) {
      memcpy (out + x * pixel, in, pixel);
      memcpy (out + (x + 1) * pixel, in, pixel);
    }
  }
}

static void
unpack_image (const FruitRowJob *job)
{
  const Floats scale = { 1 / 255.0f, 1 / 255.0f, 1 / 255.0f };
  const uint8_t *in = job->taps[0];
  Floats *out = (Floats *) job->out[0];

  /* The other parts of each pixel are never written, and so stay zero. */
  for (ptrdiff_t x = 0, width = job->width; x < width; x++)
    out[x * PARTS] = bytes_to_floats (in + x * FRUIT_WORD_BYTES) * scale;
}
