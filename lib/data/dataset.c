#include "data/dataset.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/yaml.h"
#include "data/table.h"
#include "image/picture.h"

#define MAX_LIST_SIZE (256 << 20)

/* Tools round a box on the edge to a little beyond it; a label in pixels is far beyond. */
#define OVERHANG 0.1

typedef struct {
  GArray *labels;
  int n_classes;
} LabelReader;

static gboolean
read_label (const double *numbers, int n, gpointer data, GError **error)
{
  const LabelReader *reader = data;
  const gboolean is_box = n == 5 || n == 6; /* a draft may carry its confidence */
  double low[2] = { G_MAXDOUBLE, G_MAXDOUBLE }, high[2] = { -G_MAXDOUBLE, -G_MAXDOUBLE };

  if (!is_box && (n < 7 || n % 2 == 0))
    return fruit_fail (
        error, FORMAT,
        "%d numbers, where a label is 'class x y width height' or a class and an outline", n);
  if (numbers[0] < 0 || numbers[0] >= reader->n_classes || numbers[0] != (int) numbers[0])
    return fruit_fail (error, FORMAT,
                       "class %g is not one of the %d in 'names', which count from 0", numbers[0],
                       reader->n_classes);

  for (int i = 1; i < (is_box ? 5 : n); i++) {
    const int axis = (i - 1) % 2;

    if (numbers[i] < -OVERHANG || numbers[i] > 1 + OVERHANG)
      return fruit_fail (error, FORMAT, "%g is not a fraction of the picture (0 to 1)", numbers[i]);
    low[axis] = is_box ? numbers[1 + axis] - numbers[3 + axis] / 2 : MIN (low[axis], numbers[i]);
    high[axis] = is_box ? numbers[1 + axis] + numbers[3 + axis] / 2 : MAX (high[axis], numbers[i]);
  }
  if (high[0] < low[0] || high[1] < low[1])
    return fruit_fail (error, FORMAT, "the box has a negative size");

  const FruitLabel label = { { (float) low[0], (float) low[1], (float) (high[0] - low[0]),
                               (float) (high[1] - low[1]) },
                             (int) numbers[0] };
  g_array_append_val (reader->labels, label);
  return TRUE;
}

/* Under labels/ in place of the last images/, or beside the picture. NULL if there is none. */
static char *
find_labels (const char *picture)
{
  g_autofree char *stem = g_strndup (picture, strrchr (picture, '.') - picture);
  const char *images = g_strrstr (stem, "/images/");
  g_autofree char *path = images ? g_strdup_printf ("%.*s/labels/%s.txt", (int) (images - stem),
                                                    stem, images + strlen ("/images/"))
                                 : NULL;

  if (!path || !g_file_test (path, G_FILE_TEST_EXISTS)) {
    g_free (path);
    path = g_strconcat (stem, ".txt", NULL);
  }
  return g_file_test (path, G_FILE_TEST_EXISTS) ? g_steal_pointer (&path) : NULL;
}

static gboolean
read_samples (FruitDataset *self, const FruitYaml *split, const GPtrArray *pictures, GError **error)
{
  gboolean has_labels = FALSE;

  for (guint i = 0; i < pictures->len; i++) {
    const FruitSample sample = { g_strdup (pictures->pdata[i]),
                                 g_array_new (FALSE, FALSE, sizeof (FruitLabel)) };
    g_autofree char *labels = find_labels (sample.path);

    g_array_append_val (self->samples, sample);
    if (labels && !fruit_table_read (labels, read_label,
                                     &(LabelReader){ sample.labels, self->n_classes }, error))
      return FALSE;
    has_labels |= labels != NULL;
  }
  if (pictures->len == 0)
    return fruit_yaml_fail (split, error, "this split has no pictures");
  return has_labels ||
         fruit_yaml_fail (split, error,
                          "no picture of this split has a .txt file, under labels/ or beside it");
}

static gboolean
read_classes (FruitDataset *self, const FruitYaml *config, GError **error)
{
  const FruitYaml *names = fruit_yaml_get (config, "names");

  if (!names || names->length == 0)
    return fruit_yaml_fail (names ? names : config, error, "'names' must list the classes");
  self->n_classes = (int) names->length;
  self->classes = g_new0 (char *, names->length + 1);

  g_autofree char **texts = g_new0 (char *, names->length);
  for (int i = 0; i < self->n_classes; i++) {
    int index = i;

    if (names->keys && !fruit_yaml_to_int (names->keys[i], "a class's number", 0,
                                           self->n_classes - 1, &index, error))
      return FALSE;
    if (!names->items[i]->text || texts[index])
      return fruit_yaml_fail (names->items[i], error, "class %d needs one name", index);
    texts[index] = names->items[i]->text;
  }
  for (int i = 0; i < self->n_classes; i++)
    self->classes[i] = g_strdup (texts[i]);
  return TRUE;
}

/* Ultralytics' `path` may be another machine's, and Roboflow writes "../valid" for "valid". */
static char *
resolve (const char *folder, const FruitYaml *root, const char *entry)
{
  g_autofree char *written = g_strdelimit (g_strdup (entry), "\\", '/');
  g_autofree char *here = g_canonicalize_filename (folder, NULL);
  g_autofree char *base = g_canonicalize_filename (root && root->text ? root->text : ".", here);
  const char *const tries[][2] = { { written, base },
                                   { written, here },
                                   { written + (g_str_has_prefix (written, "../") ? 3 : 0),
                                     here } };

  for (guint i = 0; i < G_N_ELEMENTS (tries); i++) {
    g_autofree char *path = g_canonicalize_filename (tries[i][0], tries[i][1]);

    if (g_file_test (path, G_FILE_TEST_EXISTS))
      return g_steal_pointer (&path);
  }
  return NULL;
}

static gboolean
read_picture_list (const char *path, GPtrArray *pictures, GError **error)
{
  g_autofree char *text = fruit_file_read_text (path, MAX_LIST_SIZE, error),
                  *folder = g_path_get_dirname (path);
  char *rest = text;

  for (int number = 1; rest; number++) {
    const char *line = g_strstrip (strsep (&rest, "\n"));

    if (*line && !fruit_path_is_picture (line))
      return fruit_fail (error, FORMAT, "%s:%d: '%.60s' is not a picture's name", path, number,
                         line);
    if (*line)
      g_ptr_array_add (pictures, g_canonicalize_filename (line, folder));
  }
  return text != NULL;
}

static gboolean
list_pictures (const char *folder, const FruitYaml *root, const FruitYaml *entry,
               GPtrArray *pictures, GError **error)
{
  g_autofree char *path = entry->text && *entry->text ? resolve (folder, root, entry->text) : NULL;

  if (!path)
    return fruit_yaml_fail (entry, error, "'%s' is neither a folder nor a list of pictures",
                            entry->text ? entry->text : "");
  if (g_file_test (path, G_FILE_TEST_IS_DIR))
    return fruit_folder_list (path, fruit_path_is_picture, pictures, error);
  return read_picture_list (path, pictures, error);
}

static gboolean
read_split (FruitDataset *self, const char *path, const FruitYaml *config, const char *name,
            GError **error)
{
  const FruitYaml *split = fruit_yaml_get (config, name);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (GPtrArray) pictures = g_ptr_array_new_with_free_func (g_free);

  if (!split)
    return fruit_yaml_fail (config, error, "there is no '%s' split", name);
  for (guint i = 0; i < MAX (split->length, 1); i++) {
    if (!list_pictures (folder, fruit_yaml_get (config, "path"),
                        split->length ? split->items[i] : split, pictures, error))
      return FALSE;
  }
  return read_samples (self, split, pictures, error);
}

static void
clear_sample (gpointer data)
{
  FruitSample *sample = data;

  g_free (sample->path);
  g_array_unref (sample->labels);
}

static FruitDataset *
dataset_new (void)
{
  FruitDataset *self = g_new0 (FruitDataset, 1);

  self->samples = g_array_new (FALSE, FALSE, sizeof (FruitSample));
  g_array_set_clear_func (self->samples, clear_sample);
  return self;
}

static char *
find_config (const char *path)
{
  return g_build_filename (path, g_file_test (path, G_FILE_TEST_IS_DIR) ? "data.yaml" : NULL, NULL);
}

FruitDataset *
fruit_dataset_open (const char *path, const char *split, GError **error)
{
  g_autofree char *file = find_config (path);
  g_autoptr (FruitYaml) config = fruit_yaml_load (file, error);
  g_autoptr (FruitDataset) self = dataset_new ();

  if (!config || !read_classes (self, config, error) ||
      !read_split (self, file, config, split, error))
    return NULL;
  return g_steal_pointer (&self);
}

gboolean
fruit_dataset_open_for_training (const char *path, FruitDataset **train, FruitDataset **val,
                                 GError **error)
{
  g_autofree char *file = find_config (path);
  g_autoptr (FruitYaml) config = fruit_yaml_load (file, error);

  *val = NULL;
  *train = config ? fruit_dataset_open (path, "train", error) : NULL;
  if (!*train)
    return FALSE;

  const FruitYaml *split = fruit_yaml_get (config, "val");
  if (!split || (split->text && !g_strcmp0 (split->text, fruit_yaml_get (config, "train")->text)))
    return TRUE;
  *val = fruit_dataset_open (path, "val", error);
  if (!*val)
    g_clear_pointer (train, fruit_dataset_free);
  return *val != NULL;
}

FruitDataset *
fruit_dataset_select (const FruitDataset *self, const guint *indices, guint n_indices)
{
  FruitDataset *copy = dataset_new ();

  copy->classes = g_strdupv (self->classes);
  copy->n_classes = self->n_classes;
  for (guint i = 0; i < n_indices; i++) {
    const FruitSample *sample = &g_array_index (self->samples, FruitSample, indices[i]);

    g_array_append_val (copy->samples,
                        ((FruitSample){ g_strdup (sample->path), g_array_copy (sample->labels) }));
  }
  return copy;
}

void
fruit_dataset_free (FruitDataset *self)
{
  g_strfreev (self->classes);
  g_array_unref (self->samples);
  g_free (self);
}
