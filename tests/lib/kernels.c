/* Checks every kernel of every instruction set against plain C, on random and on extreme input.
 * It prints TAP by itself, so that it cross-builds without GLib. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/kernels/kernels.h"
#include "image/rows.h"

#define CHANNELS FRUIT_PLANE_CHANNELS
#define MAX_PLANES 3
#define MAX_WINDOW 7
#define ROW_PIXELS 256
#define ROW_BYTES (ROW_PIXELS * 64)
#define MAX_WORDS (MAX_PLANES * MAX_PLANES * MAX_WINDOW * MAX_WINDOW * CHANNELS * CHANNELS)
#define N_OF(array) ((int) (sizeof (array) / sizeof *(array)))

typedef enum {
  CONV,
  GATE,
  WINOGRAD,
  AFFINE,
  MAX_POOL,
  UPSAMPLE,
  UNPACK,
  LEAK,
  N_KINDS
} Kind;

typedef struct {
  Kind kind;
  FruitStorage in;
  int n_in_planes, window, columns, byte_offset;
  bool is_extreme;
  FruitRowJob job;
} Case;

static _Alignas(64) uint8_t input[MAX_PLANES][MAX_WINDOW][ROW_BYTES];
static _Alignas(64) uint8_t output[FRUIT_WINOGRAD_OUT][MAX_PLANES][ROW_BYTES];
static union {
  int8_t bytes[4 * MAX_WORDS];
  int16_t shorts[2 * MAX_WORDS];
  float floats[MAX_WORDS];
} weights;
static float scale[MAX_PLANES * FRUIT_WINOGRAD_POINTS * CHANNELS], bias[MAX_PLANES * CHANNELS];
static const uint8_t *taps[MAX_PLANES * MAX_WINDOW * MAX_WINDOW];
static uint32_t random_state = 1;

static int
random_below (int limit)
{
  random_state = random_state * 1664525 + 1013904223;
  return (int) ((uint64_t) (random_state >> 8) * limit >> 24);
}

/* From -limit to limit; extreme input is one or the other. */
static int
random_within (const Case *c, int limit)
{
  return c->is_extreme ? limit * (2 * random_below (2) - 1) : random_below (2 * limit + 1) - limit;
}

static double
value_at (FruitStorage storage, const uint8_t *pixel, int channel)
{
  return storage == FRUIT_STORAGE_U8 ? pixel[channel] : ((const float *) pixel)[channel];
}

static double
input_at (const Case *c, int tap, int x, int channel)
{
  return value_at (c->in, taps[tap] + (ptrdiff_t) x * c->job.pixel_bytes, channel);
}

static void
fill_input (Case *c)
{
  const int in_width = c->kind == UPSAMPLE ? c->job.width / 2 : c->job.width * c->job.stride;
  const int element = c->in == FRUIT_STORAGE_U8 ? 1 : 4;

  memset (input, 0, sizeof input);
  c->job.n_taps = 0;
  for (int plane = 0; plane < c->n_in_planes; plane++) {
    for (int y = 0; y < c->window; y++) {
      uint8_t *row = input[plane][y] + FRUIT_ROW_MARGIN * 64;

      for (int i = 0; i < in_width * c->job.pixel_bytes / element; i++) {
        if (c->in == FRUIT_STORAGE_U8)
          row[i] = (255 + random_within (c, 255)) / 2;
        else
          ((float *) row)[i] = (float) random_within (c, 1000) / 10;
      }
      for (int x = 0; x < c->columns; x++)
        taps[c->job.n_taps++] = row + (ptrdiff_t) (x - (c->columns - 1) / 2) * c->job.pixel_bytes;
    }
  }
}

/* Integers go as far as packing ever takes them. Scales bring sums to around a byte's range. */
static void
fill_weights (const Case *c)
{
  const int n_products =
      c->kind == WINOGRAD ? FRUIT_WINOGRAD_POINTS * c->n_in_planes : c->job.n_taps;
  const int n_words = c->job.n_out_planes * n_products * c->job.words * CHANNELS;
  const int largest_short = INT32_MAX / (255 * 68) / (c->n_in_planes * CHANNELS);
  const bool is_integer = c->in == FRUIT_STORAGE_U8;

  for (int i = 0; i < n_words && !is_integer; i++)
    weights.floats[i] = (float) random_within (c, 64);
  for (int i = 0; i < 2 * n_words && is_integer; i++) {
    if (c->kind == WINOGRAD) {
      weights.shorts[i] = (int16_t) random_within (c, largest_short);
    } else {
      const int first = random_within (c, 127);

      weights.bytes[2 * i] = (int8_t) first;
      weights.bytes[2 * i + 1] =
          (int8_t) (first > 0 ? 128 - first - random_below (2) * 127
                              : -128 - first + random_below (2) * 127 + !first);
    }
  }

  const float unit = c->kind == AFFINE ? 1
                     : c->kind == GATE ? 1e-4f
                     : c->kind == CONV ? 1e-3f
                     : is_integer      ? 5e-8f
                                       : 1e-5f;
  for (int i = 0; i < N_OF (scale); i++)
    scale[i] = unit * (float) (random_below (200) - 100) / 50;
  for (int i = 0; i < N_OF (bias); i++)
    bias[i] = c->kind == GATE ? (float) random_within (c, 3) : (float) random_below (200);
}

static double
weight_at (const Case *c, int row, int channel, int part)
{
  const int word = row * CHANNELS + channel;

  if (c->in == FRUIT_STORAGE_F32)
    return weights.floats[word];
  return c->kind == WINOGRAD ? weights.shorts[2 * word + part] : weights.bytes[4 * word + part];
}

static double
plain_convolution (const Case *c, int plane, int x, int channel)
{
  const int per_word = c->in == FRUIT_STORAGE_U8 ? 4 : 1,
            offset = per_word == 4 ? c->byte_offset : 0;
  double sum = 0;

  for (int tap = 0; tap < c->job.n_taps; tap++) {
    for (int i = 0; i < c->job.words * per_word; i++)
      sum += (input_at (c, tap, x * c->job.stride, i) - offset) *
             weight_at (c, (plane * c->job.n_taps + tap) * c->job.words + i / per_word, channel,
                        i % per_word);
  }
  return sum * scale[plane * CHANNELS + channel] + bias[plane * CHANNELS + channel];
}

static double
transformed_input (const Case *c, int block, int point, int index)
{
  static const int into[6][6] = { { 4, 0, -5, 0, 1, 0 },  { 0, -4, -4, 1, 1, 0 },
                                  { 0, 4, -4, -1, 1, 0 }, { 0, -2, -1, 2, 1, 0 },
                                  { 0, 2, -1, -2, 1, 0 }, { 0, 4, 0, -5, 0, 1 } };
  double sum = 0;

  for (int i = 0; i < 36; i++) {
    const int factor = into[point / 6][i / 6] * into[point % 6][i % 6];
    const int tap = index / CHANNELS * 6 + i / 6;

    if (factor != 0)
      sum += factor * input_at (c, tap, 4 * block - 1 + i % 6, index % CHANNELS);
  }
  return sum;
}

static double
plain_winograd (const Case *c, int plane, int x, int y, int channel)
{
  static const int back[4][6] = {
    { 1, 1, 1, 1, 1, 0 }, { 0, 1, -1, 2, -2, 0 }, { 0, 1, 1, 4, 4, 0 }, { 0, 1, -1, 8, -8, 1 }
  };
  const int per_word = CHANNELS / c->job.words;
  double result = bias[plane * CHANNELS + channel];

  for (int point = 0; point < FRUIT_WINOGRAD_POINTS; point++) {
    const int row = plane * FRUIT_WINOGRAD_POINTS + point;
    double sum = 0;

    for (int i = 0; i < c->n_in_planes * CHANNELS; i++)
      sum +=
          transformed_input (c, x / 4, point, i) *
          weight_at (c, row * c->n_in_planes * c->job.words + i / per_word, channel, i % per_word);
    const int factor = back[y][point / 6] * back[x % 4][point % 6];
    result += factor * sum * scale[row * CHANNELS + channel];
  }
  return result;
}

static double
plain_max_pool (const Case *c, int plane, int x, int channel)
{
  const int kernel = c->job.kernel, left = x * c->job.stride - c->job.padding;
  double highest = -INFINITY;

  for (int i = 0; i < kernel * kernel; i++) {
    if (left + i % kernel >= 0 && left + i % kernel < c->job.width * c->job.stride)
      highest =
          fmax (highest, input_at (c, plane * kernel + i / kernel, left + i % kernel, channel));
  }
  return highest;
}

static double
plain (const Case *c, int plane, int x, int y, int channel)
{
  switch (c->kind) {
  case CONV:
    return plain_convolution (c, plane, x, channel);
  case GATE:
    return input_at (c, plane, x, channel) *
           (1 + 1 / (1 + exp (-plain_convolution (c, plane, x, channel)))) /
           (c->in == FRUIT_STORAGE_U8 ? 2 : 1);
  case WINOGRAD:
    return plain_winograd (c, plane, x, y, channel);
  case AFFINE:
    return input_at (c, plane, x, channel) * scale[plane * CHANNELS + channel] +
           bias[plane * CHANNELS + channel];
  case MAX_POOL:
    return plain_max_pool (c, plane, x, channel);
  case LEAK:
    return input_at (c, plane, x, channel) *
           (input_at (c, plane, x, channel) < 0 ? scale[plane * CHANNELS + channel] : 1);
  case UPSAMPLE:
    return input_at (c, plane, x / 2, channel);
  default:
    return channel < 3 ? input_at (c, 0, x, channel) / 255 : 0;
  }
}

static bool
check_output (const Case *c)
{
  const FruitStorage storage = c->job.out_storage;
  const double tolerance = storage == FRUIT_STORAGE_F32 ? 5e-3 : c->kind == GATE ? 0.8 : 0.51;
  /* Winograd's plain form is slow, so it gets one channel of each pixel. */
  const int channel_step = c->kind == WINOGRAD ? CHANNELS : 1;

  for (int y = 0; y < (c->kind == WINOGRAD ? FRUIT_WINOGRAD_OUT : 1); y++) {
    for (int i = 0; i < c->job.n_out_planes * c->job.width; i++) {
      const int plane = i / c->job.width, x = i % c->job.width;

      for (int channel = random_below (channel_step); channel < CHANNELS; channel += channel_step) {
        const double found = value_at (
            storage, output[y][plane] + (ptrdiff_t) x * fruit_pixel_bytes (storage), channel);
        double wanted = plain (c, plane, x, y, channel);

        wanted = storage == FRUIT_STORAGE_U8 ? fmin (fmax (wanted, 0), 255)
                                             : fmax (wanted, c->job.floor);
        if (!(fabs (found - wanted) <= tolerance)) {
          printf (
              "# width %d, kernel %d, stride %d: %g, not %g, in plane %d at %d,%d, channel %d\n",
              c->job.width, c->job.kernel, c->job.stride, found, wanted, plane, x, y, channel);
          return false;
        }
      }
    }
  }
  return true;
}

static Case
random_case (Kind kind, FruitStorage in, int width)
{
  const bool mixes_planes = kind == CONV || kind == WINOGRAD,
             converts = mixes_planes || kind == AFFINE;
  const bool reads_image =
      kind == UNPACK || (kind == CONV && in == FRUIT_STORAGE_U8 && random_below (4) == 0);
  Case c = { kind, in, reads_image ? 1 : 1 + random_below (MAX_PLANES),
             .is_extreme = random_below (2) };

  c.job = (FruitRowJob){
    .taps = taps,
    .kernel = 1,
    .stride = 1,
    .pixel_bytes = reads_image ? FRUIT_WORD_BYTES : fruit_pixel_bytes (in),
    .weights = &weights,
    .scale = scale,
    .bias = bias,
    .floor = converts && random_below (2) ? 0 : -INFINITY,
    .out = { output[0][0], output[1][0], output[2][0], output[3][0] },
    .out_storage = kind == UNPACK ? FRUIT_STORAGE_F32
                   : converts     ? (FruitStorage) random_below (2)
                                  : in,
    .out_plane_bytes = ROW_BYTES,
    .n_out_planes = mixes_planes ? 1 + random_below (MAX_PLANES) : c.n_in_planes,
    .width = kind == UPSAMPLE ? 2 * width : width,
  };
  c.job.words =
      c.job.pixel_bytes / FRUIT_WORD_BYTES * (kind == WINOGRAD && in == FRUIT_STORAGE_U8 ? 2 : 1);
  if (kind == CONV) {
    c.job.kernel = 1 + 2 * random_below (3);
    c.job.stride = 1 << random_below (3);
  } else if (kind == MAX_POOL) {
    c.job.stride = 1 + random_below (2);
    c.job.kernel = c.job.stride == 2 ? 2 + random_below (2) : 1 + 2 * random_below (4);
    c.job.padding = c.job.stride == 2 ? 0 : c.job.kernel / 2;
  }
  c.window = kind == WINOGRAD ? FRUIT_WINOGRAD_IN : c.job.kernel;
  c.columns = kind == CONV ? c.job.kernel : 1;
  return c;
}

static bool
check_kernel (const FruitKernels *kernels, Kind kind, FruitStorage in)
{
  /* Below, at and above the tiles, in pixels and in Winograd's blocks. */
  static const int widths[] = { 1, 3, 4, 5, 6, 7, 11, 12, 13, 20, 25, 33, 40, 48, 49, 58 };
  const FruitRowKernel all[N_KINDS] = { kernels->conv[in],     kernels->gate[in],
                                        kernels->winograd[in], kernels->affine[in],
                                        kernels->max_pool[in], kernels->upsample[in],
                                        kernels->unpack_image, kernels->leak };
  bool ok = true;

  for (int i = 0; ok && i < N_OF (widths); i++) {
    Case c = random_case (kind, in, widths[i]);
    const size_t scratch_bytes =
        kind == WINOGRAD ? fruit_winograd_scratch_bytes (c.n_in_planes)
                         : fruit_max_pool_scratch_bytes (c.job.width * c.job.stride, c.job.kernel);

    /* Of just the size asked for, so that the sanitizer sees any overrun. */
    if (posix_memalign ((void **) &c.job.scratch, 64, scratch_bytes) != 0)
      return false;
    memset (c.job.scratch, 0x7f, scratch_bytes);
    memset (output, 0, sizeof output);
    c.byte_offset = kernels->byte_offset;
    fill_input (&c);
    fill_weights (&c);
    all[kind](&c.job);
    ok = check_output (&c);
    free (c.job.scratch);
  }
  return ok;
}

/* The scaler's one loop that is written for each instruction set. */
static bool
check_gather (const FruitRowFunctions *functions)
{
  enum {
    DEPTH = 4,
    GROUPS = 5
  };
  FruitGather gathers[GROUPS * DEPTH];
  uint16_t found[GROUPS][FRUIT_GATHER_LANES], wanted[GROUPS][FRUIT_GATHER_LANES] = { 0 };
  uint8_t row[100];

  for (int i = 0; i < N_OF (row); i++)
    row[i] = i < N_OF (row) / 2 ? 255 : random_below (256);
  for (int i = 0; i < N_OF (gathers); i++) {
    for (int lane = 0; lane < FRUIT_GATHER_LANES; lane++) {
      const int half = 2 * lane / FRUIT_GATHER_LANES, pick = random_below (FRUIT_GATHER_WINDOW);

      if (2 * lane % FRUIT_GATHER_LANES == 0)
        gathers[i].windows[half] = random_below (N_OF (row) - FRUIT_GATHER_WINDOW + 1);
      gathers[i].picks[lane][0] = pick;
      gathers[i].picks[lane][1] = FRUIT_GATHER_NOTHING;
      gathers[i].weights[lane] =
          FRUIT_FILTER_UNIT / DEPTH - lane % 2 * random_below (FRUIT_FILTER_UNIT / DEPTH);
      wanted[i / DEPTH][lane] += gathers[i].weights[lane] * row[gathers[i].windows[half] + pick];
    }
  }
  functions->gather (found[0], row, gathers, DEPTH, GROUPS);
  return memcmp (found, wanted, sizeof found) == 0;
}

static int n_tests, n_failures;

static void
report (bool ok, FruitIsa isa, const char *name, const char *detail)
{
  printf ("%s %d /kernels/%s/%s%s\n", ok ? "ok" : "not ok", ++n_tests, fruit_isa_name (isa), name,
          detail);
  n_failures += !ok;
}

int
main (void)
{
  static const char *const names[N_KINDS] = { "conv",     "gate",     "winograd", "affine",
                                              "max-pool", "upsample", "unpack",   "leak" };

  for (FruitIsa isa = 0; isa < FRUIT_N_ISAS; isa++) {
    if (!fruit_isa_is_supported (isa)) {
      report (true, isa, "all", " # SKIP this CPU lacks it");
      continue;
    }
    for (Kind kind = 0; kind < N_KINDS; kind++) {
      if (kind != LEAK)
        report (check_kernel (fruit_kernels_get (isa), kind, FRUIT_STORAGE_U8), isa, names[kind],
                "/bytes");
      if (kind != UNPACK)
        report (check_kernel (fruit_kernels_get (isa), kind, FRUIT_STORAGE_F32), isa, names[kind],
                "/floats");
    }
    report (check_gather (fruit_rows_get (isa)), isa, "gather", "");
  }
  printf ("1..%d\n", n_tests);
  return n_failures > 0;
}
