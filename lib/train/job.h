/* Everything that a training run is given, checked and with nothing left to choose. */
#pragma once

#include "data/dataset.h"
#include "model/model.h"
#include "train/recipe.h"

typedef struct {
  FruitRecipe recipe;
  guint32 seed;
  int threads;

  char *config; /* the network's YAML */
  gboolean is_cascade;
  FruitModel *start; /* or NULL */
  FruitDataset *train, *val;
  gboolean is_held_out; /* `val` was taken from the training pictures */
} FruitJob;

/* `config` is a shipped network's name or a file, and `start` likewise a model. Either may be NULL.
 * Also loads the recipe that suits them. */
gboolean fruit_job_choose_network (FruitJob *self, const char *config, const char *start,
                                   GError **error);

/* Reads the data, of all classes or just these, and settles what the recipe leaves to it. */
gboolean fruit_job_open_data (FruitJob *self, const char *path, const char *classes,
                              GError **error);

void fruit_job_clear (FruitJob *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (FruitJob, fruit_job_clear)
