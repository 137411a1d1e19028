/* The file is one serialised GVariant, whose reader is safe on any bytes. */
#include "train/checkpoint.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"

/* The version, what the run is, the tally, the best model, and then the arrays of floats. */
#define LAYOUT "(sa{ss}adayaay)"
#define MAX_SIZE ((gsize) 4 << 30)

typedef struct {
  float *values;
  gsize size;
} Floats;

/* Returns how many there are. */
static int
list_state (const FruitLearner *learner, Floats state[2 * FRUIT_MAX_PUPILS + 1])
{
  int n = 0;

  for (const FruitPupil *pupil = learner->pupils; pupil < learner->pupils + learner->n_pupils;
       pupil++) {
    state[n++] = (Floats){ pupil->weights->values, pupil->weights->size };
    state[n++] = (Floats){ pupil->optimizer->moments, 2 * pupil->weights->size };
  }
  state[n++] = (Floats){ learner->notes, learner->n_notes };
  return n;
}

static GVariant *
describe_run (const FruitJob *job)
{
  FruitRecipe timeless = job->recipe;

  timeless.minutes = timeless.steps = 0;

  g_autofree char *recipe = fruit_recipe_to_text (&timeless),
                  *seed = g_strdup_printf ("%u", job->seed);
  g_autofree char *classes = g_strjoinv ("\n", job->train->classes);
  return g_variant_new_parsed ("{'classes': %s, 'network': %s, 'recipe': %s, 'seed': %s}", classes,
                               job->config, recipe, seed);
}

static GVariant *
new_bytes (const void *data, gsize size)
{
  return g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, data, size, 1);
}

gboolean
fruit_checkpoint_save (const char *path, const FruitLearner *learner, const FruitHistory *history,
                       GError **error)
{
  GBytes *best = history->best ? fruit_safetensors_get_bytes (history->best->file) : NULL;
  GVariantBuilder arrays = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aay"));
  Floats state[2 * FRUIT_MAX_PUPILS + 1];

  g_variant_builder_add_value (
      &arrays, new_bytes (history->losses->data, history->losses->len * sizeof (FruitPoint)));
  g_variant_builder_add_value (
      &arrays, new_bytes (history->scores->data, history->scores->len * sizeof (FruitPoint)));
  for (int i = 0, n = list_state (learner, state); i < n; i++)
    g_variant_builder_add_value (&arrays,
                                 new_bytes (state[i].values, state[i].size * sizeof (float)));

  g_autoptr (GVariant) all = g_variant_ref_sink (g_variant_new (
      "(s@a{ss}@ad@ayaay)", FRUIT_VERSION, describe_run (learner->job),
      g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, &history->tally,
                                 sizeof history->tally / sizeof (double), sizeof (double)),
      best ? g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, best, TRUE) : new_bytes (NULL, 0),
      &arrays));
  g_autoptr (GBytes) file = g_variant_get_data_as_bytes (all);
  return fruit_file_write (path, file, error);
}

static gboolean
check_run (const FruitJob *job, GVariant *stored, GError **error)
{
  g_autoptr (GVariant) run = g_variant_ref_sink (describe_run (job));
  const char *key, *value, *stored_value;
  GVariantIter iter;

  for (g_variant_iter_init (&iter, run); g_variant_iter_next (&iter, "{&s&s}", &key, &value);) {
    if (!g_variant_lookup (stored, key, "&s", &stored_value) || !g_str_equal (value, stored_value))
      return fruit_fail (error, SETTING,
                         "its run differs from this one in its %s; resume with the same options",
                         key);
  }
  return TRUE;
}

static gboolean
read_exactly (GVariant *array, void *data, gsize size)
{
  if (g_variant_get_size (array) != size)
    return FALSE;
  if (size > 0)
    memcpy (data, g_variant_get_data (array), size);
  return TRUE;
}

static gboolean
read_arrays (GVariant *arrays, FruitLearner *learner, FruitHistory *history)
{
  GArray *const curves[] = { history->losses, history->scores };
  Floats state[2 * FRUIT_MAX_PUPILS + 1];
  const gsize n = 2 + list_state (learner, state);
  gboolean ok = g_variant_n_children (arrays) == n;

  for (gsize i = 0; ok && i < n; i++) {
    g_autoptr (GVariant) array = g_variant_get_child_value (arrays, i);

    if (i < 2) {
      g_array_set_size (curves[i], g_variant_get_size (array) / sizeof (FruitPoint));
      ok = read_exactly (array, curves[i]->data, curves[i]->len * sizeof (FruitPoint));
    } else {
      ok = read_exactly (array, state[i - 2].values, state[i - 2].size * sizeof (float));
    }
  }
  return ok;
}

static gboolean
is_count (double value)
{
  return value >= 0 && value < G_MAXINT;
}

static gboolean
read_checkpoint (GBytes *file, FruitLearner *learner, FruitHistory *history, GError **error)
{
  g_autoptr (GVariant) all =
      g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE (LAYOUT), file, FALSE));
  g_autoptr (GVariant) run = NULL, tally = NULL, best = NULL, arrays = NULL;
  const char *version;

  g_variant_get (all, "(&s@a{ss}@ad@ay@aay)", &version, &run, &tally, &best, &arrays);
  if (!g_str_equal (version, FRUIT_VERSION))
    return fruit_fail (error, FORMAT, "not a whole checkpoint of fruitdet " FRUIT_VERSION);
  if (!check_run (learner->job, run, error))
    return FALSE;
  if (!read_exactly (tally, &history->tally, sizeof history->tally) ||
      !read_arrays (arrays, learner, history) || !is_count (history->tally.step) ||
      !is_count (history->tally.n_pictures) || !is_count (history->tally.progress))
    return fruit_fail (error, FORMAT, "the checkpoint is damaged");
  if (g_variant_get_size (best) == 0)
    return TRUE;

  g_autoptr (GBytes) model = g_bytes_new (g_variant_get_data (best), g_variant_get_size (best));
  history->best = fruit_model_from_bytes (model, "its best model", error);
  return history->best != NULL;
}

gboolean
fruit_checkpoint_load (const char *path, FruitLearner *learner, FruitHistory *history,
                       GError **error)
{
  g_autoptr (GBytes) file = fruit_file_read (path, MAX_SIZE, error);

  if (!file)
    return FALSE;
  if (read_checkpoint (file, learner, history, error))
    return TRUE;
  g_prefix_error (error, "%s: ", path);
  return FALSE;
}
