/* One split of a labelled data set in YOLO's layout. Pictures stay on disk. */
#pragma once

#include <fruitdet/types.h>

typedef struct {
  FruitBox box; /* in fractions of the upright picture */
  int class;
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
void fruit_dataset_free (FruitDataset *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitDataset, fruit_dataset_free)
