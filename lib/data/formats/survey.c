/* A folder without a data.yaml: which format its files are in, and which split each picture is. */
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/yaml.h"
#include "data/formats/pairing.h"
#include "data/formats/source.h"
#include "data/table.h"
#include "image/picture.h"

#define MAX_NAMES_SIZE (1 << 20)

typedef struct {
  const char *ending;
  FruitLabelReader read;
} Format;

/* Of two that label as many pictures, the first is read: the others tend to be made from it. */
static const Format formats[] = {
  { "xml", fruit_voc_read },  { "json", fruit_labelme_read }, { "csv", fruit_acfr_read },
  { "txt", fruit_yolo_read }, { "png", fruit_masks_read },
};

typedef struct {
  const char *labels; /* NULL if it has no file */
  guint splits;       /* a bit for each */
  gboolean is_listed;
} Picture;

typedef struct {
  gsize root_length;
  GPtrArray *paths, *others; /* of the pictures, and of every other file */
  Picture *pictures;
  FruitPairing *pairing;
  GError *list_errors[FRUIT_SPLIT_NONE]; /* which matter only if that split is read */
} Survey;

static void
survey_free (Survey *self)
{
  g_ptr_array_unref (self->paths);
  g_ptr_array_unref (self->others);
  g_free (self->pictures);
  g_clear_pointer (&self->pairing, fruit_pairing_free);
  for (int i = 0; i < FRUIT_SPLIT_NONE; i++)
    g_clear_error (&self->list_errors[i]);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Survey, survey_free)

/* The folders between the root and a file, in lower case and with a slash at either end. */
static char *
get_folders (const Survey *self, const char *path)
{
  return g_ascii_strdown (path + self->root_length,
                          strrchr (path, '/') + 1 - path - (gssize) self->root_length);
}

static gboolean
accept_all (const char *path)
{
  return TRUE;
}

static gboolean
list_files (Survey *self, const char *root, GError **error)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func (g_free);

  if (!fruit_folder_list (root, accept_all, files, error))
    return FALSE;
  for (guint i = 0; i < files->len; i++) {
    const char *path = files->pdata[i];
    g_autofree char *folders = get_folders (self, path);
    const gboolean is_drawing = g_str_has_suffix (folders, "/segmentations/") ||
                                strstr (folders, "/segmentationclass/") ||
                                strstr (folders, "/segmentationobject/");

    if (strstr (folders, "/masks/") || !fruit_path_is_picture (path))
      g_ptr_array_add (self->others, g_strdup (path));
    else if (!is_drawing)
      g_ptr_array_add (self->paths, g_strdup (path));
  }
  self->pictures = g_new0 (Picture, self->paths->len);
  self->pairing = fruit_pairing_new (self->paths);
  return TRUE;
}

/* The paths still belong to the survey. */
static GPtrArray *
select_files (const Survey *self, const char *const *endings)
{
  GPtrArray *files = g_ptr_array_new ();

  for (guint i = 0; i < self->others->len; i++) {
    if (fruit_path_has_ending (self->others->pdata[i], endings))
      g_ptr_array_add (files, self->others->pdata[i]);
  }
  return files;
}

static int
find_picture_of (const Survey *self, const char *labels)
{
  g_autofree char *stem = g_strndup (labels, strrchr (labels, '.') - labels);

  return fruit_pairing_find (self->pairing, stem);
}

/* The one that labels most pictures, or NULL. */
static const Format *
choose_format (const Survey *self)
{
  const Format *best = NULL;
  guint most = 0;

  for (const Format *format = formats; format < formats + G_N_ELEMENTS (formats); format++) {
    g_autoptr (GPtrArray) files = select_files (self, (const char *[]){ format->ending, NULL });
    guint n_paired = 0;

    for (guint i = 0; i < files->len; i++)
      n_paired += find_picture_of (self, files->pdata[i]) != FRUIT_PAIRING_NONE;
    if (n_paired > most) {
      most = n_paired;
      best = format;
    }
  }
  return best;
}

static gboolean
pair_labels (Survey *self, const Format *format, GError **error)
{
  g_autoptr (GPtrArray) files = select_files (self, (const char *[]){ format->ending, NULL });

  for (guint i = 0; i < files->len; i++) {
    const char *labels = files->pdata[i];
    const int index = find_picture_of (self, labels);

    if (index == FRUIT_PAIRING_SEVERAL)
      return fruit_fail (error, FORMAT, "%s: several pictures have this name; keep one beside it",
                         labels);
    if (index == FRUIT_PAIRING_NONE)
      continue;
    if (self->pictures[index].labels)
      return fruit_fail (error, FORMAT, "%s: labels the same picture as %s; keep one of them",
                         labels, self->pictures[index].labels);
    self->pictures[index].labels = labels;
  }
  return TRUE;
}

static gboolean
read_split_list (Survey *self, const char *path, const char *base, FruitSplit split, GError **error)
{
  g_autofree char *text = fruit_file_read_text (path, FRUIT_MAX_LABEL_FILE_SIZE, error);
  char *rest = text;
  gboolean ok = text != NULL;

  /* It goes on past a fault, so that no test picture can be taken for an unlisted one. */
  for (int number = 1; rest; number++) {
    const char *line = fruit_table_take_name (&rest);
    g_autofree char *stem = g_strdelimit (g_build_filename (base, line, NULL), "\\", '/');

    if (fruit_path_is_picture (line))
      *strrchr (stem, '.') = '\0';

    const int index = *line ? fruit_pairing_find (self->pairing, stem) : FRUIT_PAIRING_NONE;
    if (index >= 0) {
      self->pictures[index].splits |= 1 << split;
      self->pictures[index].is_listed = TRUE;
    } else if (*line && ok) {
      ok = fruit_fail (error, FORMAT, "%s:%d: no single picture is called '%.200s'", path, number,
                       line);
    }
  }
  return ok;
}

/* train.txt and its like are in VOC's ImageSets/Main, in ACFR's sets, or at the top. */
static void
read_split_lists (Survey *self)
{
  static const char *const homes[] = { "/imagesets/main/", "/imagesets/", "/sets/" };
  g_autoptr (GPtrArray) files = select_files (self, (const char *[]){ "txt", NULL });

  for (guint i = 0; i < files->len; i++) {
    const char *path = files->pdata[i];
    g_autofree char *stem = fruit_path_get_stem (path), *folders = get_folders (self, path);
    const FruitSplit split = fruit_split_parse (stem);
    gsize home_length = g_str_equal (folders, "/");

    for (guint k = 0; k < G_N_ELEMENTS (homes) && !home_length; k++)
      home_length = g_str_has_suffix (folders, homes[k]) ? strlen (homes[k]) : 0;
    if (split == FRUIT_SPLIT_NONE || !home_length)
      continue;

    g_autofree char *base = g_strndup (path, strrchr (path, '/') + 1 - path - home_length);
    read_split_list (self, path, base, split,
                     self->list_errors[split] ? NULL : &self->list_errors[split]);
  }
}

/* A picture that is in no list goes by its folders, and where there is no training split, the
 * pictures that are in no other are it. */
static void
assign_splits (Survey *self)
{
  gboolean has_train = FALSE;

  read_split_lists (self);
  for (guint i = 0; i < self->paths->len; i++) {
    Picture *picture = &self->pictures[i];
    g_autofree char *folders = get_folders (self, self->paths->pdata[i]);

    if (!picture->is_listed)
      picture->splits = 1 << fruit_split_find (folders);
    has_train |= picture->labels && picture->splits & 1 << FRUIT_SPLIT_TRAIN;
  }
  for (guint i = 0; i < self->paths->len && !has_train; i++) {
    if (self->pictures[i].splits == 1 << FRUIT_SPLIT_NONE)
      self->pictures[i].splits = 1 << FRUIT_SPLIT_TRAIN;
  }
}

static gboolean
has_split (const FruitSource *source, const char *name)
{
  const Survey *self = source->state;
  const FruitSplit split = fruit_split_parse (name);

  for (guint i = 0; split != FRUIT_SPLIT_NONE && i < self->paths->len; i++) {
    if (self->pictures[i].labels && self->pictures[i].splits & 1 << split)
      return TRUE;
  }
  return split != FRUIT_SPLIT_NONE && self->list_errors[split];
}

static gboolean
list_split (FruitSource *source, const char *name, FruitDataset *dataset, GError **error)
{
  const Survey *self = source->state;
  const FruitSplit split = fruit_split_parse (name);

  if (self->list_errors[split]) {
    g_propagate_error (error, g_error_copy (self->list_errors[split]));
    return FALSE;
  }
  for (guint i = 0; i < self->paths->len; i++) {
    const Picture *picture = &self->pictures[i];

    if (!(picture->splits & 1 << split))
      continue;
    /* Only YOLO has the custom that a picture without a file has no fruit. Elsewhere its turn may
     * not have come, and its fruit would be taught as leaves. */
    if (picture->labels || picture->is_listed || source->read == fruit_yolo_read)
      fruit_dataset_add (dataset, self->paths->pdata[i])->label_path = g_strdup (picture->labels);
    else
      dataset->n_unlabelled++;
  }
  return TRUE;
}

/* From Label Studio's and LabelImg's classes.txt, or Darknet's obj.names. */
static gboolean
read_class_names (const Survey *self, FruitSource *source, GError **error)
{
  for (guint i = 0; i < self->others->len; i++) {
    const char *path = self->others->pdata[i];
    g_autofree char *name = g_ascii_strdown (strrchr (path, '/'), -1);

    if (!g_str_equal (name, "/classes.txt") && !g_str_has_suffix (name, ".names"))
      continue;

    g_autofree char *text = fruit_file_read_text (path, MAX_NAMES_SIZE, error);
    for (char *rest = text; rest;) {
      const char *line = g_strstrip (strsep (&rest, "\n"));

      if (*line)
        g_ptr_array_add (source->classes, g_strdup (line));
    }
    return text != NULL;
  }
  return TRUE;
}

/* A data.yaml may go by another name, or lie one folder down. `config` is NULL if there is none. */
static gboolean
find_config (const Survey *self, const char **config, GError **error)
{
  g_autoptr (GPtrArray) files = select_files (self, (const char *[]){ "yaml", "yml", NULL });

  for (guint i = 0; i < files->len; i++) {
    g_autoptr (FruitYaml) yaml = fruit_yaml_load (files->pdata[i], error);

    if (!yaml)
      return FALSE;
    if (!fruit_yaml_get (yaml, "names"))
      continue;
    if (*config)
      return fruit_fail (error, FORMAT, "%s and %s both describe a data set; name one", *config,
                         (const char *) files->pdata[i]);
    *config = files->pdata[i];
  }
  return TRUE;
}

static gboolean
open_as_coco (const Survey *self, FruitSource *source, GError **error)
{
  g_autoptr (GPtrArray) files = select_files (self, (const char *[]){ "json", NULL });

  if (files->len == 0 || self->paths->len == 0)
    return fruit_fail (error, SETTING,
                       "%s: holds no pictures with labels in YOLO, COCO, Pascal VOC, LabelMe, ACFR "
                       "or MinneApple form",
                       source->path);
  fruit_coco_open (source, files, self->root_length);
  return TRUE;
}

gboolean
fruit_survey_open (FruitSource *source, GError **error)
{
  g_autofree char *root = g_canonicalize_filename (source->path, NULL);
  g_autoptr (Survey) self = g_new0 (Survey, 1);
  const char *config = NULL;

  self->root_length = g_str_equal (root, "/") ? 0 : strlen (root);
  self->paths = g_ptr_array_new_with_free_func (g_free);
  self->others = g_ptr_array_new_with_free_func (g_free);
  if (!list_files (self, root, error))
    return FALSE;

  const Format *format = choose_format (self);
  if (!format)
    return open_as_coco (self, source, error);
  if (format->read == fruit_yolo_read && !find_config (self, &config, error))
    return FALSE;
  if (config)
    return fruit_yolo_open (source, config, error);

  const gboolean names_classes =
      format->read == fruit_voc_read || format->read == fruit_labelme_read;
  if (!pair_labels (self, format, error) ||
      (!names_classes && !read_class_names (self, source, error)))
    return FALSE;
  assign_splits (self);
  source->state = g_steal_pointer (&self);
  source->free_state = (GDestroyNotify) survey_free;
  source->has_split = has_split;
  source->list = list_split;
  source->read = format->read;
  return TRUE;
}
