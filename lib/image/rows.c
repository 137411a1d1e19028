#include "image/rows.h"

#include <string.h>

#if defined(__AVX2__)
#include <immintrin.h>
#define ROW_FUNCTIONS fruit_rows_avx2
#else
#define ROW_FUNCTIONS fruit_rows_generic
#endif
#if defined(__aarch64__)
#include <arm_neon.h>
#endif

static void
blend (uint8_t *restrict out, uint16_t *restrict sums, const uint8_t *first, ptrdiff_t stride,
       const uint16_t *weights, int n_rows, int size)
{
  const uint16_t half = FRUIT_FILTER_UNIT / 2, first_weight = weights[0],
                 last_weight = weights[n_rows - 1];
  const uint8_t *last = first + (n_rows - 1) * stride;

  if (n_rows == 1) {
    memcpy (out, first, size);
  } else if (n_rows == 2) {
    for (int x = 0; x < size; x++)
      out[x] =
          (uint16_t) (half + first[x] * first_weight + last[x] * last_weight) / FRUIT_FILTER_UNIT;
  } else {
    for (int x = 0; x < size; x++)
      sums[x] = half + first[x] * first_weight + last[x] * last_weight;
    for (int y = 1; y < n_rows - 1; y++) {
      const uint8_t *row = first + y * stride;
      const uint16_t weight = weights[y];

      for (int x = 0; x < size; x++)
        sums[x] += row[x] * weight;
    }
    for (int x = 0; x < size; x++)
      out[x] = sums[x] / FRUIT_FILTER_UNIT;
  }
}

typedef uint16_t Lanes
    __attribute__ ((vector_size (2 * FRUIT_GATHER_LANES), aligned (1), may_alias));

static inline void
add_gather (Lanes *sum, const uint8_t *row, const FruitGather *gather)
{
  const uint8_t *low = row + gather->windows[0], *high = row + gather->windows[1];
  Lanes picked;

#if defined(__AVX2__)
  picked = (Lanes) _mm256_shuffle_epi8 (
      _mm256_loadu2_m128i ((const __m128i *) high, (const __m128i *) low),
      _mm256_loadu_si256 ((const __m256i *) gather->picks));
#elif defined(__aarch64__)
  vst1q_u8 ((uint8_t *) &picked, vqtbl1q_u8 (vld1q_u8 (low), vld1q_u8 (gather->picks[0])));
  vst1q_u8 ((uint8_t *) &picked + 16, vqtbl1q_u8 (vld1q_u8 (high), vld1q_u8 (gather->picks[8])));
#else
  for (int i = 0; i < FRUIT_GATHER_LANES; i++)
    picked[i] = (i < FRUIT_GATHER_LANES / 2 ? low : high)[gather->picks[i][0]];
#endif
  *sum += picked * *(const Lanes *) gather->weights;
}

static void
gather (uint16_t *out, const uint8_t *row, const FruitGather *gathers, int depth, int n_groups)
{
  for (int group = 0; group < n_groups; group++) {
    Lanes sum = { 0 };

    for (int i = 0; i < depth; i++)
      add_gather (&sum, row, gathers++);
    ((Lanes *) out)[group] = sum;
  }
}

static inline uint32_t
channel (const float factors[4], float a, float b, float c)
{
  const int32_t value = (int32_t) (factors[3] + factors[0] * a + factors[1] * b + factors[2] * c);
  const int32_t positive = value > 0 ? value : 0;

  return positive < 255 ? positive : 255;
}

static void
to_rgbx (uint8_t *restrict out, uint16_t *const components[3], const float matrix[3][4], int width)
{
  const uint16_t *a = components[0], *b = components[1], *c = components[2];
  float m[3][4];

  for (int i = 0; i < 3; i++) {
    for (int k = 0; k < 3; k++)
      m[i][k] = matrix[i][k] / FRUIT_FILTER_UNIT;
    m[i][3] = matrix[i][3] + 0.5f;
  }
  for (ptrdiff_t x = 0; x < width; x++) {
    const uint32_t pixel = channel (m[0], a[x], b[x], c[x]) |
                           channel (m[1], a[x], b[x], c[x]) << 8 |
                           channel (m[2], a[x], b[x], c[x]) << 16;

    memcpy (out + 4 * x, &pixel, sizeof pixel);
  }
}

const FruitRowFunctions ROW_FUNCTIONS = { blend, gather, to_rgbx };
