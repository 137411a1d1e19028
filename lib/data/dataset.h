/* One split of a labelled data set in YOLO's layout. Pictures stay on disk. */
#pragma once

#include <fruitdet/types.h>

typedef struct {
  FruitBox box; /* in fractions of the upright picture */
  int class;
  float hidden; /* the share of the fruit that is out of sight; 0 if unknown */
} FruitLabel;

typedef struct {
  char *path;
  GArray *labels; /* of FruitLabel */
} FruitSample;

typedef struct {
  GStrv classes;
  int n_classes;
  GArray *samples; /* of FruitSample */
} FruitDataset;

/* `path` is a data.yaml, or the folder that holds one. */
FruitDataset *fruit_dataset_open (const char *path, const char *split, GError **error);

/* Reads no test split. `val` is NULL if the set has no validation pictures of its own, and has the
 * same classes as `train` otherwise. */
gboolean fruit_dataset_open_for_training (const char *path, FruitDataset **train,
                                          FruitDataset **val, GError **error);

/* A copy with those samples. */
FruitDataset *fruit_dataset_select (const FruitDataset *self, const guint *indices,
                                    guint n_indices);

void fruit_dataset_free (FruitDataset *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitDataset, fruit_dataset_free)
