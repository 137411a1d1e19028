#include <stdio.h>

#include "base/error.h"
#include "base/file.h"
#include "base/numbers.h"
#include "commands.h"
#include "data/synth/contact.h"
#include "data/synth/cut.h"
#include "data/synth/export.h"
#include "image/picture.h"
#include "options.h"
#include "progress.h"

#define MIN_SIZE 32
#define MAX_PICTURES 1000000
#define MAX_CUTOUTS 10000
#define MAX_FRUIT 100
#define MAX_HIDDEN 0.95
#define MIN_HIDDEN_RANGE 0.05
#define MIN_RECTANGLE 8
#define FOLIAGE_PER_PHOTO 20

typedef struct {
  const char *source; /* NULL with `cutouts_folder` */
  char *out, *split, *cutouts_folder, *backgrounds, *hidden, *class;
  GStrv rectangles, keep, drop;
  int n_pictures, n_cutouts, seed, threads;
  FruitComposerOptions scenes;

  FruitDataset *dataset; /* of the source, if that is one */
} Synth;

static void
synth_clear (Synth *self)
{
  g_free (self->out);
  g_free (self->split);
  g_free (self->cutouts_folder);
  g_free (self->backgrounds);
  g_free (self->hidden);
  g_free (self->class);
  g_strfreev (self->rectangles);
  g_strfreev (self->keep);
  g_strfreev (self->drop);
  g_clear_pointer (&self->dataset, fruit_dataset_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Synth, synth_clear)

static gboolean
parse_rectangles (const Synth *self, int width, int height, GArray *boxes, GError **error)
{
  for (char **text = self->rectangles; *text; text++) {
    double n[4];

    if (fruit_parse_numbers (*text, n, 4) != 4 || MIN (n[2], n[3]) < MIN_RECTANGLE)
      return fruit_usage_fail (
          error, "--rect must be X,Y,WIDTH,HEIGHT in pixels, with sides of %d or more, not '%s'",
          MIN_RECTANGLE, *text);
    if (MIN (n[0], n[1]) < 0 || n[0] + n[2] > width || n[1] + n[3] > height)
      return fruit_usage_fail (error, "--rect %s reaches outside %s, which is %dx%d pixels", *text,
                               self->source, width, height);
    g_array_append_val (boxes,
                        ((FruitBox){ (float) n[0], (float) n[1], (float) n[2], (float) n[3] }));
  }
  return TRUE;
}

static gboolean
parse_strokes (char **texts, gboolean is_object, int width, int height, GArray *strokes,
               GError **error)
{
  for (; texts && *texts; texts++) {
    const int n = MAX (fruit_parse_numbers (*texts, NULL, 0), 0);
    g_autofree double *numbers = g_new0 (double, n);
    gboolean ok = n >= 2 && n % 2 == 0;

    fruit_parse_numbers (*texts, numbers, n);
    for (int i = 0; i < n; i++)
      ok &= numbers[i] >= 0 && numbers[i] <= (i % 2 ? height : width);
    if (!ok)
      return fruit_usage_fail (error,
                               "--%s must be points X,Y,X,Y... within %dx%d pixels, not '%s'",
                               is_object ? "keep" : "drop", width, height, *texts);
    for (int i = 0; i < n; i += 2) {
      const double *from = numbers + MAX (i - 2, 0), *to = numbers + i;

      g_array_append_val (strokes, ((FruitStroke){ { (float) from[0], (float) from[1] },
                                                   { (float) to[0], (float) to[1] },
                                                   is_object }));
    }
  }
  return TRUE;
}

static FruitCutouts *
cut_photo (const Synth *self, GError **error)
{
  g_autoptr (GdkPixbuf) photo = fruit_picture_load_within (self->source, 0, error);

  if (!photo)
    return NULL;

  const int width = gdk_pixbuf_get_width (photo), height = gdk_pixbuf_get_height (photo);
  g_autoptr (GArray) boxes = g_array_new (FALSE, FALSE, sizeof (FruitBox)),
                     strokes = g_array_new (FALSE, FALSE, sizeof (FruitStroke));
  g_autoptr (GRand) random = g_rand_new_with_seed (self->seed);
  g_autoptr (FruitCutouts) cutouts = fruit_cutouts_new ();

  if (!parse_rectangles (self, width, height, boxes, error) ||
      !parse_strokes (self->keep, TRUE, width, height, strokes, error) ||
      !parse_strokes (self->drop, FALSE, width, height, strokes, error))
    return NULL;
  g_ptr_array_add (cutouts->classes, g_strdup (self->class ? self->class : FRUIT_DOUBTFUL_LABEL));
  for (guint i = 0; i < boxes->len; i++) {
    FruitCutout *cutout = fruit_cut_marked (photo, &g_array_index (boxes, FruitBox, i), strokes, 0);

    if (!cutout) {
      (void) fruit_fail (error, FORMAT,
                         "%s: nothing in --rect %s stands out from what is around it; draw it "
                         "closely around one fruit, or add --keep and --drop strokes",
                         self->source, self->rectangles[i]);
      return NULL;
    }
    g_ptr_array_add (cutouts->fruit, cutout);
  }
  fruit_cut_foliage (photo, boxes, FOLIAGE_PER_PHOTO, random, cutouts->foliage);
  return g_steal_pointer (&cutouts);
}

static FruitDataset *
open_split (const Synth *self, GError **error)
{
  FruitDataset *train;

  if (self->split)
    return fruit_dataset_open (self->source, self->split, error);
  return fruit_dataset_open_for_training (self->source, &train, NULL, error) ? train : NULL;
}

static FruitCutouts *
get_cutouts (const Synth *self, GError **error)
{
  if (self->cutouts_folder)
    return fruit_cutouts_load (self->cutouts_folder, error);
  if (self->rectangles)
    return cut_photo (self, error);

  FruitCutouts *cutouts =
      fruit_cutouts_extract (self->dataset, self->n_cutouts, self->seed, self->threads, error);
  if (!cutouts)
    g_prefix_error (error, "%s: ", self->source);
  return cutouts;
}

/* Nobody knows how much of a real fruit is hidden, so none may be in a scene that promises it. */
static FruitDataset *
get_backgrounds (const Synth *self, GError **error)
{
  g_autoptr (FruitDataset) other =
      self->backgrounds ? fruit_dataset_open_backgrounds (self->backgrounds, error) : NULL;
  const FruitDataset *all = self->backgrounds ? other : self->dataset;
  g_autoptr (GArray) chosen = g_array_new (FALSE, FALSE, sizeof (guint));

  if (!all)
    return NULL;
  for (guint i = 0; i < all->samples->len; i++) {
    if (!self->hidden || fruit_dataset_get (all, i)->labels->len == 0)
      g_array_append_val (chosen, i);
  }
  if (chosen->len > 0)
    return fruit_dataset_select (all, (const guint *) chosen->data, chosen->len);
  (void) fruit_fail (error, SETTING,
                     "--hidden needs pictures without fruit; give --backgrounds some");
  return NULL;
}

static gboolean
save_sheet (const Synth *self, GdkPixbuf *sheet, const char *name, GError **error)
{
  g_autofree char *path = g_build_filename (self->out, name, NULL);

  return fruit_path_make_parents (path, error) && fruit_picture_save (sheet, path, error);
}

static gboolean
save_cutouts (const Synth *self, const FruitCutouts *cutouts, GError **error)
{
  g_autofree char *folder = g_build_filename (self->out, "cutouts", NULL);
  g_autoptr (GdkPixbuf) sheet = fruit_contact_sheet_of_cutouts (cutouts);

  if (!save_sheet (self, sheet, "cutouts.jpg", error) ||
      (!self->cutouts_folder && !fruit_cutouts_save (cutouts, folder, error)))
    return FALSE;
  printf ("%s: %u fruit, %u leaves and branches; %u poor cuts discarded. See %s.jpg\n",
          self->cutouts_folder ? self->cutouts_folder : folder, cutouts->fruit->len,
          cutouts->foliage->len, cutouts->n_discarded, folder);
  return TRUE;
}

/* The sheet is drawn first, so that a plan that cannot work leaves nothing behind. */
static gboolean
compose (const Synth *self, const FruitCutouts *cutouts, GError **error)
{
  g_autoptr (FruitDataset) backgrounds = get_backgrounds (self, error);
  g_autoptr (FruitComposer) composer =
      backgrounds ? fruit_composer_new (backgrounds, cutouts, &self->scenes, error) : NULL;
  const int n_scenes = fruit_divide_up (self->n_pictures, FRUIT_N_NOISES);
  g_autoptr (GdkPixbuf) sheet =
      composer ? fruit_contact_sheet_of_scenes (composer, n_scenes, error) : NULL;

  if (!sheet || !save_cutouts (self, cutouts, error) ||
      !save_sheet (self, sheet, "scenes.jpg", error))
    return FALSE;

  /* A set that is made for scoring stays whole. */
  const FruitSceneExport export = { self->out, self->n_pictures, !self->hidden && !self->split,
                                    self->threads, fruit_progress_show };
  const gboolean ok = fruit_scenes_export (composer, &export, error);

  fruit_progress_hide ();
  if (ok)
    printf ("%s/data.yaml: %d pictures of %d scenes. See %s/scenes.jpg\n", self->out,
            self->n_pictures, n_scenes, self->out);
  return ok;
}

static gboolean
parse_hidden (const char *text, FruitComposerOptions *scenes, GError **error)
{
  g_autofree char *numbers = g_strdelimit (g_strdup (text), "-", ' ');
  double range[2];

  if (*text == '-' || fruit_parse_numbers (numbers, range, 2) != 2 || range[1] > 1 ||
      MIN (range[1], MAX_HIDDEN) - range[0] < MIN_HIDDEN_RANGE - 1e-9)
    return fruit_usage_fail (
        error, "--hidden must be a range such as 0.2-0.5, at least %g wide below %g, not '%s'",
        MIN_HIDDEN_RANGE, MAX_HIDDEN, text);
  scenes->min_hidden = (float) range[0];
  scenes->max_hidden = (float) MIN (range[1], MAX_HIDDEN);
  return TRUE;
}

static gboolean
check_range (const char *option, int value, int low, int high, GError **error)
{
  return (value >= low && value <= high) ||
         fruit_usage_fail (error, "--%s must be from %d to %d, not %d", option, low, high, value);
}

static gboolean
check_options (Synth *self, GError **error)
{
  const gboolean is_photo = self->source && fruit_path_is_picture (self->source);

  if (!self->out)
    return fruit_usage_fail (error, "needs --out, a new folder");
  if (!self->source && !(self->cutouts_folder && self->backgrounds))
    return fruit_usage_fail (error, "needs a DATASET, a PHOTO, or --cutouts and --backgrounds");
  if (is_photo && (!self->rectangles || self->cutouts_folder))
    return fruit_usage_fail (error, "a photo needs --rect around a fruit, and takes no --cutouts");
  if (!is_photo && (self->rectangles || self->keep || self->drop || self->class))
    return fruit_usage_fail (error, "--rect, --keep, --drop and --class are for a single photo");
  if (self->class && (!*self->class || !g_utf8_validate (self->class, -1, NULL)))
    return fruit_usage_fail (error, "--class must be a name in UTF-8");
  self->scenes.seed = self->seed;
  return (!self->hidden || parse_hidden (self->hidden, &self->scenes, error)) &&
         check_range ("count", self->n_pictures, 0, MAX_PICTURES, error) &&
         check_range ("max-cutouts", self->n_cutouts, 1, MAX_CUTOUTS, error) &&
         check_range ("max-fruit", self->scenes.max_fruit, 1, MAX_FRUIT, error) &&
         check_range ("size", self->scenes.size, MIN_SIZE, FRUIT_MAX_INPUT_SIZE, error) &&
         check_range ("threads", self->threads, 0, FRUIT_MAX_THREADS, error);
}

static gboolean
run (Synth *self, GError **error)
{
  if (self->source && !self->rectangles) {
    self->dataset = open_split (self, error);
    if (!self->dataset)
      return FALSE;
  }

  g_autoptr (FruitCutouts) cutouts = get_cutouts (self, error);
  if (!cutouts)
    return FALSE;
  self->scenes.max_side = MAX (self->scenes.max_side, self->scenes.size);
  if (self->n_pictures > 0 && (self->dataset || self->backgrounds))
    return compose (self, cutouts, error);
  if (!save_cutouts (self, cutouts, error))
    return FALSE;
  /* The photo itself will not do: its other fruit have no labels. */
  if (self->n_pictures > 0)
    printf ("For scenes, give --backgrounds a folder of pictures without fruit.\n");
  return TRUE;
}

gboolean
fruit_command_synth (GStrv *arguments, GError **error)
{
  g_auto (FruitOptions) options = { 0 };
  g_auto (Synth) self = { .n_pictures = 2000,
                          .n_cutouts = 300,
                          .scenes = FRUIT_COMPOSER_OPTIONS_INIT };
  const GOptionEntry entries[] = {
    { "out", 'o', 0, G_OPTION_ARG_FILENAME, &self.out, "A new folder for the results", "DIR" },
    { "count", 'n', 0, G_OPTION_ARG_INT, &self.n_pictures,
      "Pictures to write, four of each scene (default: 2000)", "N" },
    { "split", 0, 0, G_OPTION_ARG_STRING, &self.split, "The split to use (default: train)",
      "NAME" },
    { "max-cutouts", 0, 0, G_OPTION_ARG_INT, &self.n_cutouts,
      "The most fruit to cut out (default: 300)", "N" },
    { "cutouts", 0, 0, G_OPTION_ARG_FILENAME, &self.cutouts_folder,
      "Paste these cut-outs, and make none", "DIR" },
    { "backgrounds", 0, 0, G_OPTION_ARG_FILENAME, &self.backgrounds,
      "Paste on a data set, or on pictures without fruit", "DIR" },
    { "hidden", 0, 0, G_OPTION_ARG_STRING, &self.hidden,
      "Hide every fruit by a share in this range, such as 0.2-0.5", "LOW-HIGH" },
    { "max-fruit", 0, 0, G_OPTION_ARG_INT, &self.scenes.max_fruit,
      "The most fruit to paste into a scene (default: 4)", "N" },
    { "size", 0, 0, G_OPTION_ARG_INT, &self.scenes.size,
      "The greatest width and height of a scene (default: 320)", "N" },
    { "rect", 0, 0, G_OPTION_ARG_STRING_ARRAY, &self.rectangles,
      "In a photo, the pixels around a fruit; may be repeated", "X,Y,W,H" },
    { "keep", 0, 0, G_OPTION_ARG_STRING_ARRAY, &self.keep, "A stroke over the fruit",
      "X,Y,X,Y..." },
    { "drop", 0, 0, G_OPTION_ARG_STRING_ARRAY, &self.drop, "A stroke over what is not",
      "X,Y,X,Y..." },
    { "class", 0, 0, G_OPTION_ARG_FILENAME, &self.class, "The kind of fruit in the photo", "NAME" },
    { "seed", 0, 0, G_OPTION_ARG_INT, &self.seed, "The same seed gives the same scenes", "N" },
    { "threads", 0, 0, G_OPTION_ARG_INT, &self.threads, "Default: one for each processor, up to 4",
      "N" },
    G_OPTION_ENTRY_NULL,
  };
  const FruitUsage usage = {
    "[DATASET|PHOTO]", "Cuts out fruit and foliage, and pastes them into labelled scenes.", 0, 1, 0,
    entries,
  };

  if (!fruit_options_parse (&options, &usage, arguments, error))
    return FALSE;
  self.source = options.operands[0];
  return check_options (&self, error) && fruit_folder_check_unused (self.out, error) &&
         run (&self, error);
}
