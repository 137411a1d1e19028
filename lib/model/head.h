/* What a head's raw numbers mean, for the detector and for the loss alike. */
#pragma once

#include "base/numbers.h"

#define FRUIT_CENTRE_REACH 2 /* in cells */
#define FRUIT_SIZE_LOGIT_LIMIT 5

/* What the input is padded with, out of 255. */
#define FRUIT_PADDING_LEVEL 114

static inline float
fruit_head_centre (float logit, int cell, int stride)
{
  return (cell + 0.5f + FRUIT_CENTRE_REACH * (2 * fruit_sigmoid (logit) - 1)) * stride;
}

static inline float
fruit_head_size (float logit, float anchor)
{
  return anchor * expf (CLAMP (logit, -FRUIT_SIZE_LOGIT_LIMIT, FRUIT_SIZE_LOGIT_LIMIT));
}
