/* One split of a labelled data set, in any of the formats of docs/datasets.md. Pictures stay on
 * disk. */
#pragma once

#include <fruitdet/types.h>

typedef struct {
  FruitBox box; /* in fractions of the upright picture */
  int class;
  float hidden; /* the share of the fruit that is out of sight; 0 if unknown */
} FruitLabel;

typedef struct {
  char *path;
  GArray *labels;   /* of FruitLabel */
  char *label_path; /* the picture's own label file, or NULL */
} FruitSample;

typedef struct {
  GStrv classes;
  int n_classes;
  GArray *samples;    /* of FruitSample */
  guint n_unlabelled; /* pictures left out because nobody seems to have labelled them yet */
  gboolean is_whole;  /* another split was asked for, but the set has only this one */
} FruitDataset;

/* `path` is a folder, a data.yaml or a COCO file. A set without splits is all "train", and a set
 * that has nothing else is also given whole for "val". */
FruitDataset *fruit_dataset_open (const char *path, const char *split, GError **error);

/* Reads no test labels, and gives no picture twice. `val` is NULL if the set has no validation
 * pictures of its own, and has the same classes as `train` otherwise; it may be NULL itself. */
gboolean fruit_dataset_open_for_training (const char *path, FruitDataset **train,
                                          FruitDataset **val, GError **error);

/* A labelled set's training split, or else the pictures in a folder, taken to have no fruit. */
FruitDataset *fruit_dataset_open_backgrounds (const char *path, GError **error);

/* With no samples yet. */
FruitDataset *fruit_dataset_new (const char *const *classes);

/* Appends a picture without labels. The result lasts until the next one. */
FruitSample *fruit_dataset_add (FruitDataset *self, const char *path);

/* A copy with those samples. */
FruitDataset *fruit_dataset_select (const FruitDataset *self, const guint *indices,
                                    guint n_indices);

void fruit_dataset_free (FruitDataset *self);

static inline FruitSample *
fruit_dataset_get (const FruitDataset *self, guint index)
{
  return &g_array_index (self->samples, FruitSample, index);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitDataset, fruit_dataset_free)
