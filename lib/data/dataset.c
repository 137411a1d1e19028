#include "data/dataset.h"

static void
clear_sample (gpointer data)
{
  FruitSample *sample = data;

  g_free (sample->path);
  g_array_unref (sample->labels);
  g_free (sample->label_path);
}

FruitDataset *
fruit_dataset_new (const char *const *classes)
{
  FruitDataset *self = g_new0 (FruitDataset, 1);

  self->classes = g_strdupv ((GStrv) classes);
  self->n_classes = classes ? (int) g_strv_length (self->classes) : 0;
  self->samples = g_array_new (FALSE, FALSE, sizeof (FruitSample));
  g_array_set_clear_func (self->samples, clear_sample);
  return self;
}

FruitSample *
fruit_dataset_add (FruitDataset *self, const char *path)
{
  const FruitSample sample = { g_strdup (path), g_array_new (FALSE, FALSE, sizeof (FruitLabel)) };

  g_array_append_val (self->samples, sample);
  return fruit_dataset_get (self, self->samples->len - 1);
}

FruitDataset *
fruit_dataset_select (const FruitDataset *self, const guint *indices, guint n_indices)
{
  FruitDataset *selection = fruit_dataset_new ((const char *const *) self->classes);

  selection->n_unlabelled = self->n_unlabelled;
  for (guint i = 0; i < n_indices; i++) {
    const FruitSample *sample = fruit_dataset_get (self, indices[i]);
    FruitSample *copy = fruit_dataset_add (selection, sample->path);

    g_array_append_vals (copy->labels, sample->labels->data, sample->labels->len);
    copy->label_path = g_strdup (sample->label_path);
  }
  return selection;
}

void
fruit_dataset_free (FruitDataset *self)
{
  g_strfreev (self->classes);
  g_array_unref (self->samples);
  g_free (self);
}
