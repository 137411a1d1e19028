/* Anchors that suit a data set, by k-means under IoU. */
#pragma once

#include "data/dataset.h"

/* A valid config with its anchors replaced, the smallest going to the finest head. */
char *fruit_anchors_fit (const char *config, const FruitDataset *data, int input_size,
                         GError **error);
