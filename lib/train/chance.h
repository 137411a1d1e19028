/* Training draws afresh for each thing from what names it, so no thread or restart changes a run.
 */
#pragma once

#include "base/numbers.h"

static inline GRand *
fruit_chance_new (guint32 seed, guint32 step, guint32 item)
{
  return g_rand_new_with_seed_array ((const guint32[]){ seed, step, item }, 3);
}

static inline gboolean
fruit_chance_of (GRand *random, double chance)
{
  return g_rand_double (random) < chance;
}

/* A factor that is most often near the geometric middle. At a `strength` of 0 it is 1. */
static inline float
fruit_chance_factor (GRand *random, double low, double high, double strength)
{
  const double first = g_rand_double (random), share = (first + g_rand_double (random)) / 2;

  return (float) pow (low * pow (high / low, share), strength);
}
