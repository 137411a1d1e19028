#include "data/synth/noise.h"

#include <string.h>

#include "base/numbers.h"

#define MIN_SMEAR 3
#define MAX_SMEAR 9

#define N_STRENGTHS 3
static const double deviations[N_STRENGTHS] = { 3, 6, 10 };
static const double photons_per_level[N_STRENGTHS] = { 4, 2, 1 };

/* What a level becomes, by a random byte: drawing from any distribution is then one look-up. */
typedef guint8 Quantiles[256][256];

static Quantiles gaussian[N_STRENGTHS], poisson[N_STRENGTHS];

/* Gives `outcome` to the quantiles from `first` up to the chance of no more than that. */
static int
fill_up_to (guint8 *quantiles, int first, double chance, double outcome)
{
  for (; first < 256 && first + 0.5 <= 256 * chance; first++)
    quantiles[first] = (guint8) MIN (outcome, 255);
  return first;
}

static gpointer
make_tables (gpointer unused)
{
  for (int i = 0; i < N_STRENGTHS * 256; i++) {
    const int strength = i / 256, level = i % 256;
    const double mean = level * photons_per_level[strength];
    /* In logarithms, since the chance of no photon at all is too small for a double. */
    double log_chance = -mean, total = 0;

    for (int outcome = 0, done = 0; done < 256; outcome++)
      done = fill_up_to (gaussian[strength][level], done,
                         erfc ((level - outcome - 0.5) / (deviations[strength] * G_SQRT2)) / 2,
                         outcome);
    for (int n = 0, done = 0; done < 256; n++) {
      total += exp (log_chance);
      done = fill_up_to (poisson[strength][level], done, total,
                         rint (n / photons_per_level[strength]));
      log_chance += log (mean / (n + 1));
    }
  }
  return NULL;
}

static void
add_grain (const FruitFrame *frame, Quantiles *tables, GRand *random)
{
  static GOnce once = G_ONCE_INIT;
  guint8 (*table)[256] = tables[g_rand_int_range (random, 0, N_STRENGTHS)];
  guint64 state = (guint64) g_rand_int (random) << 32 | 1;

  g_once (&once, make_tables, NULL);
  for (int y = 0; y < frame->height; y++) {
    guint8 *level = frame->planes[0] + (gsize) y * frame->strides[0];

    /* GRand would take longer than all the rest of a scene; this is Knuth's 64-bit generator. */
    for (const guint8 *end = level + 3 * frame->width; level < end; level += 3) {
      state = state * G_GUINT64_CONSTANT (6364136223846793005) + 1;
      for (int c = 0; c < 3; c++)
        level[c] = table[level[c]][state >> (40 + 8 * c) & 255];
    }
  }
}

static void
smear (const FruitFrame *frame, int length, float angle)
{
  const gsize size = 3 * (gsize) frame->width, pad = 3 * MAX_SMEAR, stride = size + 2 * pad;
  g_autofree guint8 *padded = g_malloc_n (frame->height, stride);
  g_autofree guint16 *sums = g_new (guint16, size);
  const guint16 factor = 65535 / length + 1;
  int steps[MAX_SMEAR][2];

  for (int i = 0; i < length; i++) {
    steps[i][0] = (int) lroundf ((i - (length - 1) / 2.0f) * cosf (angle));
    steps[i][1] = (int) lroundf ((i - (length - 1) / 2.0f) * sinf (angle));
  }
  for (int y = 0; y < frame->height; y++) {
    guint8 *row =
        memcpy (padded + y * stride + pad, frame->planes[0] + (gsize) y * frame->strides[0], size);

    for (gsize i = 0; i < pad; i++) {
      (row - pad)[i] = row[i % 3];
      row[size + i] = row[size - 3 + i % 3];
    }
  }
  for (int y = 0; y < frame->height; y++) {
    guint8 *out = frame->planes[0] + (gsize) y * frame->strides[0];

    memset (sums, 0, size * sizeof *sums);
    for (int i = 0; i < length; i++) {
      const guint8 *row =
          padded + CLAMP (y + steps[i][1], 0, frame->height - 1) * stride + pad + 3 * steps[i][0];

      for (gsize x = 0; x < size; x++)
        sums[x] += row[x];
    }
    for (gsize x = 0; x < size; x++)
      out[x] = (guint32) (guint16) (sums[x] + length / 2) * factor >> 16;
  }
}

const char *
fruit_noise_name (FruitNoise noise)
{
  return (const char *[]){ "plain", "gaussian", "motion", "poisson" }[noise];
}

void
fruit_noise_add (const FruitFrame *frame, FruitNoise noise, int max_smear, GRand *random)
{
  if (noise == FRUIT_NOISE_MOTION) {
    const int length =
        g_rand_int_range (random, MIN_SMEAR, CLAMP (max_smear, MIN_SMEAR, MAX_SMEAR) + 1);

    smear (frame, length, fruit_random (random, 0, G_PI));
  } else if (noise != FRUIT_NOISE_NONE) {
    add_grain (frame, noise == FRUIT_NOISE_GAUSSIAN ? gaussian : poisson, random);
  }
}
