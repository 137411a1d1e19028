/* The inside of a FruitModel. Nothing in it changes after it is opened. */
#pragma once

#include <fruitdet/model.h>

#include "model/safetensors.h"
#include "model/stages.h"

#define FRUIT_MODEL_FORMAT "fruitdet-1"
#define FRUIT_DEFAULT_INPUT_SIZE 960
#define FRUIT_MAX_CLASSES 1000
#define FRUIT_MAX_WEIGHTS (1 << 27)

struct FruitModel {
  char *name;
  FruitSafetensors *file;

  /* A cascade has these, and no graph of its own. Each stage's model has only the next three. */
  FruitStages *stages;
  FruitModel *stage_models[FRUIT_MAX_STAGES];

  FruitGraph *graph;
  float **params; /* as graph->params */
  /* As graph->nodes. For a norm, the largest value worth keeping in each channel; else NULL. */
  float **ranges;
  gboolean calibrated; /* the ranges were measured, not estimated */
  GStrv classes;
  int n_classes;
  float threshold;
  int input_size;

  char *identity; /* its key among the open models */
  int n_references;
};

/* A model that is shared with nobody. `name` stands for it in errors. */
FruitModel *fruit_model_from_bytes (GBytes *bytes, const char *name, GError **error);

/* For the last fruit_model_unref(). */
void fruit_model_destroy (FruitModel *self);

/* The model's file with these ranges, laid out as the field above, in place of its own. */
GBytes *fruit_model_with_ranges (const FruitModel *self, float *const *ranges);

/* Its index, ignoring letter case; or -1. */
int fruit_model_find_class (const FruitModel *self, const char *name);

/* Channel `channel` of a norm is x * gain + offset. */
void fruit_model_get_norm (const FruitModel *self, const FruitNode *norm, int channel, float *gain,
                           float *offset);

static inline const float *
fruit_model_get_param (const FruitModel *self, const FruitNode *node, int index)
{
  return index < node->n_params ? self->params[node->first_param + index] : NULL;
}
