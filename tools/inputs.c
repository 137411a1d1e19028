#include "inputs.h"

#include <glib/gstdio.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"

gboolean
fruit_paths_are_same (const char *a, const char *b)
{
  GStatBuf first, second;

  return g_stat (a, &first) == 0 && g_stat (b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

static void
clear_input (gpointer data)
{
  FruitInput *input = data;

  g_free (input->path);
  g_free (input->name);
}

static gboolean
is_below (const char *path, const char *folder)
{
  g_autofree char *whole = g_canonicalize_filename (path, NULL),
                  *parent = g_canonicalize_filename (folder, NULL);

  return g_str_has_prefix (whole, parent) && whole[strlen (parent)] == G_DIR_SEPARATOR;
}

static gboolean
add_folder (GArray *inputs, const char *folder, gboolean (*accept) (const char *path),
            const char *skipped, GError **error)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  const guint first = inputs->len;

  if (!fruit_folder_list (folder, accept, paths, error))
    return FALSE;
  for (guint i = 0; i < paths->len; i++) {
    const char *path = paths->pdata[i],
               *name = path + MIN (strlen (folder), (gsize) (strrchr (path, '/') - path));

    if (!skipped || !is_below (skipped, folder) || !is_below (path, skipped))
      g_array_append_val (inputs,
                          ((FruitInput){ g_strdup (path), g_strdup (name + strspn (name, "/")) }));
  }
  return inputs->len > first ||
         fruit_fail (error, FORMAT, "%s: this folder holds nothing to look at", folder);
}

GArray *
fruit_inputs_list (char **operands, gboolean (*accept) (const char *path), const char *skipped,
                   GError **error)
{
  g_autoptr (GArray) inputs = g_array_new (FALSE, FALSE, sizeof (FruitInput));

  g_array_set_clear_func (inputs, clear_input);
  for (; *operands; operands++) {
    if (!g_file_test (*operands, G_FILE_TEST_IS_DIR))
      g_array_append_val (inputs,
                          ((FruitInput){ g_strdup (*operands), g_path_get_basename (*operands) }));
    else if (!add_folder (inputs, *operands, accept, skipped, error))
      return NULL;
  }
  return g_steal_pointer (&inputs);
}
