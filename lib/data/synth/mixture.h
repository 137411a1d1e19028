/* A mixture of Gaussians over colours, each with a full covariance. */
#pragma once

#include <glib.h>

#define FRUIT_N_GAUSSIANS 5

/* A run of colours, one array for each channel. */
typedef struct {
  const float *red, *green, *blue;
  int length;
} FruitColours;

typedef struct {
  float mean[3];
  float form[6]; /* half the inverse covariance: of rr, gg, bb, rg, rb and gb */
  float spread;  /* half the logarithm of the determinant */
  float rarity;  /* the negative logarithm of the weight */
} FruitGaussian;

typedef struct {
  FruitGaussian gaussians[FRUIT_N_GAUSSIANS];
  int n_gaussians;
} FruitMixture;

/* A first fit by k-means, to the colours whose `sides` equal `side`. Without any, it is FALSE. */
gboolean fruit_mixture_start (FruitMixture *self, FruitColours colours, const guint8 *sides,
                              int side);

/* Fits each Gaussian again, to those of the same colours that have it as their `nearest`. */
gboolean fruit_mixture_refit (FruitMixture *self, FruitColours colours, const guint8 *sides,
                              int side, const int *nearest);

/* Each colour's likeliest Gaussian, and its negative log likelihood but for a constant. */
void fruit_mixture_rate (const FruitMixture *self, FruitColours colours, int *nearest,
                         float *costs);
