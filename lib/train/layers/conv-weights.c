#include "train/layers/conv-weights.h"

#include <string.h>

#include "base/numbers.h"

#define SIDE FRUIT_WINOGRAD_IN
#define BLOCK_SIDE FRUIT_WINOGRAD_OUT
#define POINTS FRUIT_WINOGRAD_POINTS

/* The terms of one sum of products: the pixels that the first cache holds, or the blocks that the
 * second does. */
#define CHUNK_PIXELS 128
#define CHUNK_BLOCKS 40

/* The odd block keeps the points from all falling into the same few cache sets. */
#define POINT_FLOATS ((gssize) (CHUNK_BLOCKS + 1) * LANES)
#define SHEET_FLOATS (POINTS * POINT_FLOATS)
#define PRODUCT_FLOATS ((gssize) (LANES + 1) * LANES)

/* The planes whose products are taken together, as the widest kernel does. */
#define PAIR 2

/* Some of the output's pixels, or of its 4x4 blocks. */
typedef struct {
  const FruitFilters *filters;
  const FruitStrip *in, *out;
  int kernel;
  float *sums, *scratch;
  int n_terms;
  ptrdiff_t in_at[CHUNK_PIXELS], out_at[CHUNK_PIXELS];
  int widths[CHUNK_PIXELS]; /* what is left of the map from there */
} Chunk;

gsize
fruit_conv_weights_scratch_bytes (const FruitFilters *filters)
{
  if (filters->is_winograd)
    return ((filters->n_out + 1) * SHEET_FLOATS + PRODUCT_FLOATS * PAIR * POINTS) * sizeof (float);
  return (gsize) filters->n_out * CHUNK_PIXELS * LANES * sizeof (float);
}

static void
credit_pixels (const Chunk *chunk)
{
  const FruitStrip *in = chunk->in, *out = chunk->out;
  const gssize kernel = chunk->kernel, width = kernel * in->pixel, n_rows = in->n_sheets * kernel;
  float *dy = chunk->scratch;

  for (int sheet = 0; sheet < out->n_sheets; sheet++) {
    for (int k = 0; k < chunk->n_terms; k++, dy += LANES)
      memcpy (dy, out->sheets[sheet]->gradients + chunk->out_at[k], LANES * sizeof *dy);
  }
  /* The floats under one row of the filter lie side by side. */
  for (gssize row = 0; row < n_rows; row++)
    chunk->filters->outer (&(FruitOuterJob){
        in->sheets[row / kernel]->values + row % kernel * in->row, chunk->in_at, chunk->scratch,
        chunk->sums + row * width * LANES, (gssize) chunk->n_terms * LANES, n_rows * width * LANES,
        chunk->n_terms, (int) width, out->n_sheets });
}

/* Six inputs to the six points. Each is a pixel, and they lie so many floats apart. */
FRUIT_INLINE void
transform_inputs (const float *in, gssize in_step, float *out, gssize out_step)
{
  FOR_LANES (c) {
    const float d0 = in[c], d1 = in[in_step + c], d2 = in[2 * in_step + c],
                d3 = in[3 * in_step + c], d4 = in[4 * in_step + c], d5 = in[5 * in_step + c];

    out[c] = 4 * d0 - 5 * d2 + d4;
    out[out_step + c] = (d4 - 4 * d2) + (d3 - 4 * d1);
    out[2 * out_step + c] = (d4 - 4 * d2) - (d3 - 4 * d1);
    out[3 * out_step + c] = (d4 - d2) + 2 * (d3 - d1);
    out[4 * out_step + c] = (d4 - d2) - 2 * (d3 - d1);
    out[5 * out_step + c] = 4 * d1 - 5 * d3 + d5;
  }
}

/* Four outputs' gradients to the six points: the forward pass's last step, transposed. */
FRUIT_INLINE void
transform_gradients (const float *in, gssize in_step, float *out, gssize out_step)
{
  FOR_LANES (c) {
    const float d0 = in[c], d1 = in[in_step + c], d2 = in[2 * in_step + c],
                d3 = in[3 * in_step + c];

    out[c] = d0;
    out[out_step + c] = (d0 + d2) + (d1 + d3);
    out[2 * out_step + c] = (d0 + d2) - (d1 + d3);
    out[3 * out_step + c] = (d0 + 4 * d2) + (2 * d1 + 8 * d3);
    out[4 * out_step + c] = (d0 + 4 * d2) - (2 * d1 + 8 * d3);
    out[5 * out_step + c] = d3;
  }
}

/* To [point][block]. */
FRUIT_VECTORISED static void
transform_input_sheet (const Chunk *chunk, const float *values, float *points)
{
  for (int k = 0; k < chunk->n_terms; k++, points += LANES) {
    float half[SIDE][SIDE][LANES];

    for (gssize x = 0; x < SIDE; x++)
      transform_inputs (values + chunk->in_at[k] + x * LANES, chunk->in->row, half[0][x],
                        (gssize) SIDE * LANES);
    for (gssize y = 0; y < SIDE; y++)
      transform_inputs (half[y][0], LANES, points + y * SIDE * POINT_FLOATS, POINT_FLOATS);
  }
}

FRUIT_VECTORISED static void
transform_gradient_sheet (const Chunk *chunk, const float *gradients, float *points)
{
  static const float nothing[LANES];

  for (int k = 0; k < chunk->n_terms; k++, points += LANES) {
    float half[SIDE][BLOCK_SIDE][LANES];

    /* Below a map are zeros, but to its right is the next. */
    for (gssize x = 0; x < BLOCK_SIDE; x++) {
      const gboolean is_inside = x < chunk->widths[k];

      transform_gradients (is_inside ? gradients + chunk->out_at[k] + x * LANES : nothing,
                           is_inside ? chunk->out->row : 0, half[0][x],
                           (gssize) BLOCK_SIDE * LANES);
    }
    for (gssize y = 0; y < SIDE; y++)
      transform_gradients (half[y][0], LANES, points + y * SIDE * POINT_FLOATS, POINT_FLOATS);
  }
}

/* From the 36 points back to the nine taps, leaving zeros for the next. */
FRUIT_VECTORISED static void
add_products (float *products, float *sums)
{
  const float (*transform)[3] = fruit_winograd_filter_transform;

  for (gssize lane = 0; lane < LANES; lane++, products += LANES, sums += LANES) {
    float half[SIDE][3][LANES];

    for (gssize y = 0; y < SIDE; y++) {
      FOR_LANES (c) {
        float taps[3] = { 0 };

        FRUIT_UNROLL
        for (gssize x = 0; x < SIDE; x++) {
          float *product = &products[(y * SIDE + x) * PRODUCT_FLOATS + c];

          taps[0] += transform[x][0] * *product;
          taps[1] += transform[x][1] * *product;
          taps[2] += transform[x][2] * *product;
          *product = 0;
        }
        half[y][0][c] = taps[0];
        half[y][1][c] = taps[1];
        half[y][2][c] = taps[2];
      }
    }
    FRUIT_UNROLL
    for (gssize tap = 0; tap < 9; tap++) {
      FOR_LANES (c) {
        float sum = 0;

        FRUIT_UNROLL
        for (int y = 0; y < SIDE; y++)
          sum += transform[y][tap / 3] * half[y][tap % 3][c];
        sums[tap * LANES * LANES + c] += sum;
      }
    }
  }
}

/* Winograd's convolution is a product at each of 36 points, and so is its gradient. */
static void
credit_blocks (const Chunk *chunk)
{
  const FruitStrip *in = chunk->in, *out = chunk->out;
  float *x = chunk->scratch, *dy = x + SHEET_FLOATS, *products = dy + out->n_sheets * SHEET_FLOATS;
  ptrdiff_t at[CHUNK_BLOCKS];

  for (gssize k = 0; k < chunk->n_terms; k++)
    at[k] = k * LANES;
  memset (products, 0, PRODUCT_FLOATS * PAIR * POINTS * sizeof *products);
  for (int sheet = 0; sheet < out->n_sheets; sheet++)
    transform_gradient_sheet (chunk, out->sheets[sheet]->gradients, dy + sheet * SHEET_FLOATS);

  for (gssize sheet = 0; sheet < in->n_sheets; sheet++) {
    transform_input_sheet (chunk, in->sheets[sheet]->values, x);
    for (gssize first = 0; first < out->n_sheets; first += PAIR) {
      const int n_planes = (int) MIN (PAIR, out->n_sheets - first);

      for (gssize point = 0; point < POINTS; point++)
        chunk->filters->outer (&(FruitOuterJob){
            x + point * POINT_FLOATS, at, dy + first * SHEET_FLOATS + point * POINT_FLOATS,
            products + point * PRODUCT_FLOATS, SHEET_FLOATS, POINTS * PRODUCT_FLOATS,
            chunk->n_terms, LANES, n_planes });
      for (gssize i = 0; i < n_planes; i++)
        add_products (products + i * POINTS * PRODUCT_FLOATS,
                      chunk->sums + ((first + i) * in->n_sheets + sheet) * 9 * LANES * LANES);
    }
  }
}

FRUIT_VECTORISED static void
credit_bias (const FruitStrip *out, float *sums)
{
  for (int sheet = 0; sheet < out->n_sheets; sheet++, sums += LANES) {
    const float *dy = out->sheets[sheet]->gradients;
    float sum[LANES] = { 0 };

    FOR_PIXELS (out) {
      FOR_LANES (c)
        sum[c] += dy[at + c];
    }
    memcpy (sums, sum, sizeof sum);
  }
}

void
fruit_conv_credit_weights (const FruitLayer *self, const FruitShard *shard)
{
  const FruitFilters *filters = self->state;
  const FruitStrip *in = fruit_layer_input (self, shard, 0),
                   *out = fruit_layer_output (self, shard);
  const int stride = self->node->stride, padding = self->node->padding,
            side = filters->is_winograd ? BLOCK_SIDE : 1;
  Chunk chunk = { filters,
                  in,
                  out,
                  self->node->kernel,
                  fruit_layer_sums (self, shard->index),
                  (float *) shard->scratch };
  int n_left =
      fruit_divide_up (out->height, side) * out->n_images * fruit_divide_up (out->width, side);
  const int n_terms = fruit_divide_up (
      n_left, fruit_divide_up (n_left, filters->is_winograd ? CHUNK_BLOCKS : CHUNK_PIXELS));

  for (int y = 0; y < out->height; y += side) {
    for (int image = 0; image < out->n_images; image++) {
      for (int x = 0; x < out->width; x += side) {
        chunk.in_at[chunk.n_terms] =
            fruit_strip_at (in, image, x * stride - padding, y * stride - padding);
        chunk.out_at[chunk.n_terms] = fruit_strip_at (out, image, x, y);
        chunk.widths[chunk.n_terms++] = out->width - x;
        if (--n_left == 0 || chunk.n_terms == n_terms) {
          (filters->is_winograd ? credit_blocks : credit_pixels) (&chunk);
          chunk.n_terms = 0;
        }
      }
    }
  }
  if (self->params[1])
    credit_bias (out, chunk.sums + fruit_filters_size (filters));
}
