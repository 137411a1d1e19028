#include "data/synth/mixture.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

/* K-means is only a start, so it looks at no more colours than this. */
#define MAX_CLUSTERED 2048
#define CLUSTERING_ROUNDS 10

/* That of rounding to whole numbers, which keeps a flat colour from being infinitely likely. */
#define MIN_VARIANCE (1.0 / 12)

#define BLOCK 256

/* The two channels of each product, in the order of a Gaussian's `form`. */
static const int pairs[6][2] = { { 0, 0 }, { 1, 1 }, { 2, 2 }, { 0, 1 }, { 0, 2 }, { 1, 2 } };

typedef struct {
  double n, sums[3], products[6];
} Moments;

static inline void
moments_add (Moments *self, FruitColours colours, int i)
{
  const double colour[] = { colours.red[i], colours.green[i], colours.blue[i] };

  self->n++;
  for (int c = 0; c < 3; c++)
    self->sums[c] += colour[c];
  for (int p = 0; p < 6; p++)
    self->products[p] += colour[pairs[p][0]] * colour[pairs[p][1]];
}

static double
moments_covariance (const Moments *self, int p)
{
  return (self->products[p] - self->sums[pairs[p][0]] * self->sums[pairs[p][1]] / self->n) /
         self->n;
}

static FruitGaussian
fit_gaussian (const Moments *moments, double total)
{
  FruitGaussian gaussian;
  double c[6];

  for (int p = 0; p < 6; p++)
    c[p] = moments_covariance (moments, p) + (p < 3 ? MIN_VARIANCE : 0);

  const double cofactors[] = { c[1] * c[2] - c[5] * c[5], c[0] * c[2] - c[4] * c[4],
                               c[0] * c[1] - c[3] * c[3], c[4] * c[5] - c[3] * c[2],
                               c[3] * c[5] - c[4] * c[1], c[3] * c[4] - c[0] * c[5] };
  const double determinant = c[0] * cofactors[0] + c[3] * cofactors[3] + c[4] * cofactors[4];

  for (int p = 0; p < 6; p++)
    gaussian.form[p] = (float) (cofactors[p] / determinant * (p < 3 ? 0.5 : 1));
  for (int k = 0; k < 3; k++)
    gaussian.mean[k] = (float) (moments->sums[k] / moments->n);
  gaussian.spread = (float) log (determinant) / 2;
  gaussian.rarity = (float) log (total / moments->n);
  return gaussian;
}

static gboolean
fit (FruitMixture *self, const Moments *moments)
{
  double total = 0;

  for (int k = 0; k < FRUIT_N_GAUSSIANS; k++)
    total += moments[k].n;
  self->n_gaussians = 0;
  for (int k = 0; k < FRUIT_N_GAUSSIANS; k++) {
    if (moments[k].n > 0)
      self->gaussians[self->n_gaussians++] = fit_gaussian (&moments[k], total);
  }
  return total > 0;
}

gboolean
fruit_mixture_refit (FruitMixture *self, FruitColours colours, const guint8 *sides, int side,
                     const int *nearest)
{
  Moments moments[FRUIT_N_GAUSSIANS] = { 0 };

  for (int i = 0; i < colours.length; i++) {
    if (sides[i] == side)
      moments_add (&moments[nearest[i]], colours, i);
  }
  return fit (self, moments);
}

/* One round of k-means. */
static void
gather (FruitColours colours, float (*centres)[3], int n_centres, Moments *moments)
{
  memset (moments, 0, FRUIT_N_GAUSSIANS * sizeof *moments);
  for (int i = 0; i < colours.length; i++) {
    float least = INFINITY;
    int nearest = 0;

    for (int k = 0; k < n_centres; k++) {
      const float distance = fruit_square (colours.red[i] - centres[k][0]) +
                             fruit_square (colours.green[i] - centres[k][1]) +
                             fruit_square (colours.blue[i] - centres[k][2]);

      nearest = distance < least ? k : nearest;
      least = MIN (least, distance);
    }
    moments_add (&moments[nearest], colours, i);
  }
  for (int k = 0; k < n_centres; k++) {
    for (int c = 0; c < 3 && moments[k].n > 0; c++)
      centres[k][c] = (float) (moments[k].sums[c] / moments[k].n);
  }
}

/* Adds a centre beside that of the loosest cluster, along its widest channel. */
static void
split_loosest (float (*centres)[3], int n_centres, const Moments *moments)
{
  double most = 0;
  int loosest = 0, channel = 0;

  for (int k = 0; k < n_centres; k++) {
    for (int c = 0; c < 3 && moments[k].n > 0; c++) {
      const double scatter = moments[k].n * moments_covariance (&moments[k], c);

      if (scatter > most) {
        most = scatter;
        loosest = k;
        channel = c;
      }
    }
  }
  memcpy (centres[n_centres], centres[loosest], sizeof *centres);
  centres[n_centres][channel] += 0.5f;
}

gboolean
fruit_mixture_start (FruitMixture *self, FruitColours colours, const guint8 *sides, int side)
{
  float channels[3][MAX_CLUSTERED], centres[FRUIT_N_GAUSSIANS][3] = { 0 };
  FruitColours some = { channels[0], channels[1], channels[2] };
  Moments moments[FRUIT_N_GAUSSIANS];
  gint64 n_members = 0, n_seen = 0;

  for (int i = 0; i < colours.length; i++)
    n_members += sides[i] == side;
  for (int i = 0; i < colours.length; i++) {
    if (sides[i] == side && n_seen++ * MAX_CLUSTERED >= some.length * n_members &&
        some.length < MAX_CLUSTERED) {
      channels[0][some.length] = colours.red[i];
      channels[1][some.length] = colours.green[i];
      channels[2][some.length++] = colours.blue[i];
    }
  }

  gather (some, centres, 1, moments);
  for (int n_centres = 1; n_centres < FRUIT_N_GAUSSIANS; n_centres++) {
    split_loosest (centres, n_centres, moments);
    for (int round = 0; round < CLUSTERING_ROUNDS; round++)
      gather (some, centres, n_centres + 1, moments);
  }
  return fit (self, moments);
}

/* The weights have no say in which is nearest, or the largest Gaussian would swallow the rest. */
static void
rate_block (const FruitMixture *self, FruitColours colours, int *restrict nearest,
            float *restrict costs)
{
  float least[BLOCK];

  for (int i = 0; i < colours.length; i++) {
    least[i] = costs[i] = INFINITY;
    nearest[i] = 0;
  }
  for (int k = 0; k < self->n_gaussians; k++) {
    const FruitGaussian it = self->gaussians[k];

    for (int i = 0; i < colours.length; i++) {
      const float r = colours.red[i] - it.mean[0], g = colours.green[i] - it.mean[1],
                  b = colours.blue[i] - it.mean[2];
      const float cost = it.spread + r * (it.form[0] * r + it.form[3] * g + it.form[4] * b) +
                         g * (it.form[1] * g + it.form[5] * b) + it.form[2] * b * b;
      const float weighted = cost + it.rarity;

      nearest[i] += (k - nearest[i]) & -(cost < least[i]);
      least[i] = MIN (cost, least[i]);
      costs[i] = MIN (weighted, costs[i]);
    }
  }
}

void
fruit_mixture_rate (const FruitMixture *self, FruitColours colours, int *nearest, float *costs)
{
  for (int i = 0; i < colours.length; i += BLOCK)
    rate_block (self,
                (FruitColours){ colours.red + i, colours.green + i, colours.blue + i,
                                MIN (colours.length - i, BLOCK) },
                nearest + i, costs + i);
}
