/* The files that a command's operands stand for. */
#pragma once

#include <glib.h>

typedef struct {
  char *path;
  char *name; /* its path below the folder that was given, or its base name */
} FruitInput;

/* An array of FruitInput. A file is taken as it is; a folder gives the files in it that `accept`
 * takes. The folder `skipped`, if not NULL, is not searched. */
GArray *fruit_inputs_list (char **operands, gboolean (*accept) (const char *path),
                           const char *skipped, GError **error);

/* Whether both exist and are the same file. */
gboolean fruit_paths_are_same (const char *a, const char *b);
