/* Numbers: small arithmetic, and reading them from text whatever the locale. */
#pragma once

#include <glib.h>
#include <math.h>

static inline int
fruit_divide_up (int value, int unit)
{
  return (value + unit - 1) / unit;
}

static inline int
fruit_round_up (int value, int unit)
{
  return fruit_divide_up (value, unit) * unit;
}

/* The nearest whole number of pixels, and at least one. */
static inline int
fruit_round_side (double length)
{
  return (int) MAX (lround (length), 1);
}

static inline float
fruit_random (GRand *random, float low, float high)
{
  return (float) g_rand_double_range (random, low, high);
}

static inline float
fruit_square (float x)
{
  return x * x;
}

static inline float
fruit_sigmoid (float x)
{
  return 1 / (1 + expf (-x));
}

void fruit_shuffle (guint *items, guint n, GRand *random);

/* The value that would stand at index `rank` after sorting. Reorders `values`. */
float fruit_select (float *values, guint n, guint rank);

static inline float
fruit_median (float *values, guint n)
{
  return fruit_select (values, n, n / 2);
}

/* One finite number with a decimal point or comma. NAN for anything else, and for NULL. */
double fruit_parse_number (const char *text);

/* Reads finite numbers separated by commas, semicolons or blanks, and stores the first `capacity`.
 * Returns how many there are, or -1 if the text holds anything else. */
int fruit_parse_numbers (const char *text, double *numbers, int capacity);
