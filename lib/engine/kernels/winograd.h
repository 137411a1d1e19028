/* 3x3 convolution as Winograd's F(4x4, 3x3), at the points 0, 1, -1, 2, -2 and infinity. Bytes are
 * transformed to shorts, in which that step is exact. Part of template.h.
 *
 * A row of 4x4 blocks is taken a register tile at a time: transform the input, multiply at each of
 * the 36 points, and transform back. */
#pragma once

#define POINTS FRUIT_WINOGRAD_POINTS
#define SIDE FRUIT_WINOGRAD_IN

/* A macro, as it serves both shorts and floats. */
#define TRANSFORM_INPUT(Type, d, out)                                                              \
  do {                                                                                             \
    const Type even = (d)[4] - (d)[2], odd = (d)[3] - (d)[1];                                      \
    const Type even4 = (d)[4] - 4 * (d)[2], odd4 = (d)[3] - 4 * (d)[1];                            \
                                                                                                   \
    (out)[0] = 4 * ((d)[0] - (d)[2]) + even;                                                       \
    (out)[1] = even4 + odd4;                                                                       \
    (out)[2] = even4 - odd4;                                                                       \
    (out)[3] = even + 2 * odd;                                                                     \
    (out)[4] = even - 2 * odd;                                                                     \
    (out)[5] = (d)[5] - (d)[3] - 4 * odd;                                                          \
  } while (0)

INLINE void
transform_input (Operands operands, const Words in[SIDE], Words out[SIDE])
{
  if (operands == OPERANDS_SHORTS)
    TRANSFORM_INPUT (Shorts, (const Shorts *) in, (Shorts *) out);
  else
    TRANSFORM_INPUT (Floats, (const Floats *) in, (Floats *) out);
}

INLINE void
transform_output (const Floats m[SIDE], Floats out[FRUIT_WINOGRAD_OUT])
{
  const Floats sum1 = m[1] + m[2], gap1 = m[1] - m[2], sum2 = m[3] + m[4], gap2 = m[3] - m[4];

  out[0] = m[0] + sum1 + sum2;
  out[1] = gap1 + 2 * gap2;
  out[2] = sum1 + 4 * sum2;
  out[3] = gap1 + 8 * gap2 + m[5];
}

/* The transformed input is [group][point][block], each a whole number of vectors. A group is a
 * plane, or two planes where one vector holds a pixel of shorts from each. */
INLINE int
planes_per_group (Operands operands)
{
  return operands == OPERANDS_SHORTS && LANES == FRUIT_PLANE_CHANNELS ? 2 : 1;
}

INLINE ptrdiff_t
plane_bytes (Operands operands)
{
  return (ptrdiff_t) FRUIT_PLANE_CHANNELS * (operands == OPERANDS_SHORTS ? 2 : 4);
}

INLINE ptrdiff_t
block_bytes (Operands operands)
{
  return planes_per_group (operands) * plane_bytes (operands);
}

/* The odd block keeps the points from all falling into the same few cache sets. */
INLINE ptrdiff_t
point_bytes (Operands operands)
{
  return (TILE_PIXELS + 1) * block_bytes (operands);
}

INLINE void
transform_column (Operands operands, const uint8_t *const *rows, const uint8_t *const *next_rows,
                  ptrdiff_t x, int part, Words out[SIDE])
{
  Words column[SIDE];

  UNROLL
  for (int y = 0; y < SIDE; y++) {
    const ptrdiff_t byte = x * FRUIT_PLANE_CHANNELS + part * 2 * LANES;

    if (operands == OPERANDS_SHORTS)
      column[y] = (Words) bytes_to_shorts (rows[y] + byte, next_rows[y] + byte);
    else
      column[y] = ((const Words *) rows[y])[x * PARTS + part];
  }
  transform_input (operands, column, out);
}

INLINE void
transform_group (Operands operands, const uint8_t *const *rows, const uint8_t *const *next_rows,
                 ptrdiff_t x, int n_blocks, uint8_t *out)
{
  for (int part = 0; part < block_bytes (operands) / (int) sizeof (Words); part++) {
    Words columns[FRUIT_WINOGRAD_OUT * TILE_PIXELS + 2][SIDE];

    /* Neighbouring blocks share two columns, so all columns go first. */
    for (int i = 0; i < FRUIT_WINOGRAD_OUT * n_blocks + 2; i++)
      transform_column (operands, rows, next_rows, x + i - 1, part, columns[i]);

    for (int block = 0; block < n_blocks; block++) {
      UNROLL
      for (int y = 0; y < SIDE; y++) {
        Words row[SIDE], points[SIDE];

        UNROLL
        for (int i = 0; i < SIDE; i++)
          row[i] = columns[FRUIT_WINOGRAD_OUT * block + i][y];
        transform_input (operands, row, points);
        UNROLL
        for (int i = 0; i < SIDE; i++) {
          uint8_t *point = out + (y * SIDE + i) * point_bytes (operands);

          ((Words *) (point + block * block_bytes (operands)))[part] = points[i];
        }
      }
    }
  }
}

typedef Floats Products[POINTS][(TILE_PIXELS + 1) * PARTS];

INLINE void
multiply_points (Operands operands, int n_planes, int n_blocks, Product product, const float *scale,
                 Products *out)
{
  for (int point = 0; point < POINTS; point++) {
    Tile tile;

    multiply (tile, operands, n_planes, n_blocks, &product, point * point_bytes (operands),
              block_bytes (operands), false);
    product.weights += product.weights_per_plane / POINTS;
    UNROLL
    for (int p = 0; p < n_planes; p++) {
      UNROLL
      for (int part = 0; part < PARTS; part++) {
        const Floats factor = ((const Floats *) scale)[(p * POINTS + point) * PARTS + part];

        UNROLL
        for (int i = part; i < n_blocks * PARTS; i += PARTS)
          out[p][point][i] = sum_to_floats (operands, tile[p][i]) * factor;
      }
    }
  }
}

/* Rows of blocks are short, so a tile comes in three widths. The blocks beyond `n_blocks` hold
 * whatever the scratch memory did, and their products are never read. */
INLINE void
multiply_blocks (Operands operands, int n_planes, int n_blocks, const Product *product,
                 const float *scale, Products *out)
{
  if (n_blocks <= TILE_PIXELS * 4 / 6)
    multiply_points (operands, n_planes, TILE_PIXELS * 4 / 6, *product, scale, out);
  else if (n_blocks <= TILE_PIXELS * 5 / 6)
    multiply_points (operands, n_planes, TILE_PIXELS * 5 / 6, *product, scale, out);
  else
    multiply_points (operands, n_planes, TILE_PIXELS, *product, scale, out);
}

INLINE void
finish_blocks (const FruitRowJob *job, FruitStorage storage, Products products, int plane,
               ptrdiff_t x, int n_blocks)
{
  for (int block = 0; block < n_blocks; block++, x += FRUIT_WINOGRAD_OUT) {
    Floats pixels[FRUIT_WINOGRAD_OUT][FRUIT_WINOGRAD_OUT * PARTS];

    UNROLL
    for (int part = 0; part < PARTS; part++) {
      Floats half[FRUIT_WINOGRAD_OUT][SIDE], line[SIDE], out[FRUIT_WINOGRAD_OUT];

      UNROLL
      for (int i = 0; i < SIDE; i++) {
        UNROLL
        for (int y = 0; y < SIDE; y++)
          line[y] = products[y * SIDE + i][block * PARTS + part];
        /* The point (1, 1) reaches every pixel with weight one. */
        if (i == 1)
          line[1] += ((const Floats *) job->bias)[plane * PARTS + part];
        transform_output (line, out);
        UNROLL
        for (int y = 0; y < FRUIT_WINOGRAD_OUT; y++)
          half[y][i] = out[y];
      }
      UNROLL
      for (int y = 0; y < FRUIT_WINOGRAD_OUT; y++) {
        transform_output (half[y], out);
        UNROLL
        for (int i = 0; i < FRUIT_WINOGRAD_OUT; i++)
          pixels[y][i * PARTS + part] = out[i];
      }
    }
    UNROLL
    for (int y = 0; y < FRUIT_WINOGRAD_OUT; y++) {
      UNROLL
      for (int i = 0; i < FRUIT_WINOGRAD_OUT * PARTS; i += 4)
        store_values (storage, job->out[y] + plane * job->out_plane_bytes, x * PARTS + i,
                      &pixels[y][i], job->floor);
    }
  }
}

INLINE void
winograd (const FruitRowJob *job, FruitStorage in)
{
  const Operands operands = in == FRUIT_STORAGE_U8 ? OPERANDS_SHORTS : OPERANDS_FLOATS;
  const int n_in_planes = job->n_taps / SIDE, grouped = planes_per_group (operands);
  const int words = (int) plane_bytes (operands) / FRUIT_WORD_BYTES;
  const ptrdiff_t group_bytes = POINTS * point_bytes (operands);

  Products *products = (Products *) job->scratch;
  uint8_t *transformed = (uint8_t *) (products + TILE_PLANES);
  const uint8_t **taps = (const uint8_t **) (transformed + n_in_planes * group_bytes);
  Product product = { taps, n_in_planes, words, NULL,
                      (ptrdiff_t) POINTS * n_in_planes * words * FRUIT_WEIGHT_ROW_BYTES };

  for (int p = 0; p < n_in_planes; p++)
    taps[p] = transformed + p / grouped * group_bytes + p % grouped * plane_bytes (operands);

  int blocks_left = (job->width + FRUIT_WINOGRAD_OUT - 1) / FRUIT_WINOGRAD_OUT;
  ptrdiff_t x = 0;
  for (int tiles_left = (blocks_left + TILE_PIXELS - 1) / TILE_PIXELS; tiles_left > 0;
       tiles_left--) {
    const int n_blocks = blocks_left / tiles_left;

    for (int p = 0; p < n_in_planes; p += grouped) {
      const int next = p + 1 < n_in_planes ? p + 1 : p;

      transform_group (operands, job->taps + p * SIDE, job->taps + next * SIDE, x, n_blocks,
                       transformed + p / grouped * group_bytes);
    }
    for (int plane = 0; plane < job->n_out_planes;) {
      const int n_planes = 1 + (TILE_PLANES > 1 && plane + 1 < job->n_out_planes);
      const float *scale = job->scale + plane * POINTS * FRUIT_PLANE_CHANNELS;

      product.weights = (const uint8_t *) job->weights + plane * product.weights_per_plane;
      if (n_planes == 2)
        multiply_blocks (operands, 2, n_blocks, &product, scale, products);
      else
        multiply_blocks (operands, 1, n_blocks, &product, scale, products);
      for (int p = 0; p < n_planes; p++, plane++) {
        if (job->out_storage == FRUIT_STORAGE_U8)
          finish_blocks (job, FRUIT_STORAGE_U8, products[p], plane, x, n_blocks);
        else
          finish_blocks (job, FRUIT_STORAGE_F32, products[p], plane, x, n_blocks);
      }
    }
    blocks_left -= n_blocks;
    x += FRUIT_WINOGRAD_OUT * n_blocks;
  }
}
