/* The gradient of a convolution's weights and bias. */
#pragma once

#include "train/layers/filters.h"

gsize fruit_conv_weights_scratch_bytes (const FruitFilters *filters);

/* Adds to the shard's sums: the weights' in the order of `direct`, and then the bias's. */
void fruit_conv_credit_weights (const FruitLayer *self, const FruitShard *shard);
