/* Opens a data set's splits, and keeps them apart. */
#include <glib/gstdio.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "data/formats/source.h"
#include "image/picture.h"

static FruitDataset *
list_split (FruitSource *source, const char *split, GError **error)
{
  g_autoptr (FruitDataset) self = fruit_dataset_new (NULL);

  if (!source->has_split (source, split))
    (void) fruit_fail (error, FORMAT, "%s: there is no '%s' split with labels", source->path,
                       split);
  else if (source->list (source, split, self, error))
    return g_steal_pointer (&self);
  return NULL;
}

static gboolean
read_labels (FruitSource *source, FruitDataset *self, GError **error)
{
  for (guint i = 0; source->read && i < self->samples->len; i++) {
    FruitSample *sample = fruit_dataset_get (self, i);

    if (sample->label_path && !source->read (source, sample, error))
      return FALSE;
  }
  return TRUE;
}

/* Last, since some formats name a class only where they first use it. */
static void
take_classes (const FruitSource *source, FruitDataset *self)
{
  self->n_classes = (int) MAX (source->classes->len, 1);
  self->classes = g_new0 (char *, self->n_classes + 1);
  for (int i = 0; i < self->n_classes; i++)
    self->classes[i] =
        g_strdup (source->classes->len ? source->classes->pdata[i] : FRUIT_DOUBTFUL_LABEL);
}

FruitDataset *
fruit_dataset_open (const char *path, const char *split, GError **error)
{
  g_autoptr (FruitSource) source = fruit_source_open (path, error);

  if (!source)
    return NULL;

  const gboolean is_whole =
      fruit_split_parse (split) == FRUIT_SPLIT_VAL && source->has_split (source, "train") &&
      !source->has_split (source, "val") && !source->has_split (source, "test");
  g_autoptr (FruitDataset) self = list_split (source, is_whole ? "train" : split, error);

  if (!self || !read_labels (source, self, error))
    return NULL;
  take_classes (source, self);
  self->is_whole = is_whole;
  return g_steal_pointer (&self);
}

/* Says the same of two pictures that may be one. NULL if the file cannot be read. */
typedef char *(*Fingerprint) (const char *path);

static char *
describe_size (const char *path)
{
  GStatBuf info;

  return g_stat (path, &info) == 0 ? g_strdup_printf ("%" G_GINT64_FORMAT "%s",
                                                      (gint64) info.st_size, strrchr (path, '/'))
                                   : NULL;
}

static char *
describe_contents (const char *path)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, NULL);
  g_autoptr (GBytes) bytes = file ? g_mapped_file_get_bytes (file) : NULL;

  return bytes ? g_compute_checksum_for_bytes (G_CHECKSUM_MD5, bytes) : NULL;
}

/* Keeps those of `paths` that have the fingerprint of one of `others`. */
static void
keep_alike (GHashTable *paths, GHashTable *others, Fingerprint describe)
{
  g_autoptr (GHashTable) known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GHashTableIter iter;
  gpointer path;

  for (g_hash_table_iter_init (&iter, others); g_hash_table_iter_next (&iter, &path, NULL);) {
    char *print = describe (path);

    if (print)
      g_hash_table_add (known, print);
  }
  for (g_hash_table_iter_init (&iter, paths); g_hash_table_iter_next (&iter, &path, NULL);) {
    g_autofree char *print = describe (path);

    if (!print || !g_hash_table_contains (known, print))
      g_hash_table_iter_remove (&iter);
  }
}

static GHashTable *
collect_paths (const FruitDataset *self)
{
  GHashTable *paths = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < self->samples->len; i++)
    g_hash_table_add (paths, fruit_dataset_get (self, i)->path);
  return paths;
}

/* Takes out the pictures that `other` has too, or has copies of under the same name. If none would
 * be left, it is FALSE and changes nothing. */
static gboolean
subtract (FruitDataset **self, const FruitDataset *other)
{
  g_autoptr (GHashTable) shared = collect_paths (*self), others = collect_paths (other);
  g_autoptr (GArray) kept = g_array_new (FALSE, FALSE, sizeof (guint));

  /* Only files of the same name and size are read. */
  keep_alike (shared, others, describe_size);
  keep_alike (others, shared, describe_size);
  keep_alike (shared, others, describe_contents);
  for (guint i = 0; i < (*self)->samples->len; i++) {
    if (!g_hash_table_contains (shared, fruit_dataset_get (*self, i)->path))
      g_array_append_val (kept, i);
  }
  if (kept->len == 0)
    return FALSE;

  FruitDataset *whole = *self;
  *self = fruit_dataset_select (whole, (const guint *) kept->data, kept->len);
  fruit_dataset_free (whole);
  return TRUE;
}

/* People point several splits at one folder, or one at a folder that holds another. */
static void
keep_apart (FruitSource *source, FruitDataset **train, FruitDataset **val)
{
  g_autoptr (FruitDataset) test = source->read ? list_split (source, "test", NULL) : NULL;

  if (test)
    subtract (train, test);
  if (*val && ((test && !subtract (val, test)) || !subtract (train, *val)))
    g_clear_pointer (val, fruit_dataset_free);
}

gboolean
fruit_dataset_open_for_training (const char *path, FruitDataset **train_out, FruitDataset **val_out,
                                 GError **error)
{
  g_autoptr (FruitSource) source = fruit_source_open (path, error);
  g_autoptr (FruitDataset) train = source ? list_split (source, "train", error) : NULL;
  const gboolean has_val = train && source->has_split (source, "val");
  g_autoptr (FruitDataset) val = has_val ? list_split (source, "val", error) : NULL;

  *train_out = NULL;
  if (val_out)
    *val_out = NULL;
  if (!train || (has_val && !val))
    return FALSE;
  keep_apart (source, &train, &val);
  if (!read_labels (source, train, error) || (val && !read_labels (source, val, error)))
    return FALSE;

  take_classes (source, train);
  if (val)
    take_classes (source, val);
  *train_out = g_steal_pointer (&train);
  if (val_out)
    *val_out = g_steal_pointer (&val);
  return TRUE;
}

static FruitDataset *
list_bare_pictures (const char *folder, GError **error)
{
  g_autoptr (FruitDataset) self = fruit_dataset_new (NULL);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *root = g_canonicalize_filename (folder, NULL);
  gboolean ok = fruit_folder_list (root, fruit_path_is_picture, paths, error) &&
                (paths->len > 0 || fruit_fail (error, FORMAT, "%s: holds no pictures", folder));

  for (guint i = 0; ok && i < paths->len; i++) {
    g_autofree char *labels =
        fruit_yolo_find_labels (fruit_dataset_add (self, paths->pdata[i])->path);
    GStatBuf info;

    if (labels && g_stat (labels, &info) == 0 && info.st_size > 0)
      ok = fruit_fail (error, FORMAT, "%s: these labels would be lost; name their data set, not %s",
                       labels, folder);
  }
  return ok ? g_steal_pointer (&self) : NULL;
}

FruitDataset *
fruit_dataset_open_backgrounds (const char *path, GError **error)
{
  g_autoptr (GError) cause = NULL;
  FruitDataset *self;

  if (fruit_dataset_open_for_training (path, &self, NULL, &cause))
    return self;
  if (g_error_matches (cause, FRUIT_ERROR, FRUIT_ERROR_SETTING))
    return list_bare_pictures (path, error);
  g_propagate_error (error, g_steal_pointer (&cause));
  return NULL;
}
