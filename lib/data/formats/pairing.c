#include "data/formats/pairing.h"

#include <string.h>

struct FruitPairing {
  GHashTable *places, *names; /* to indices */
};

static char *
get_name (const char *stem)
{
  const char *slash = strrchr (stem, '/');

  return g_ascii_strdown (slash ? slash + 1 : stem, -1);
}

static char *
get_place (const char *stem)
{
  static const char *const roles[] = { ".",      "images", "image",       "imgs",       "img",
                                       "data",   "labels", "annotations", "annotation", "label",
                                       "masks",  "xml",    "jpegimages",  "json",       "csv",
                                       "photos", NULL };
  g_auto (GStrv) parts = g_strsplit (stem, "/", -1);
  GString *place = g_string_new (NULL);

  for (char **part = parts; *part; part++) {
    g_autofree char *lower = g_ascii_strdown (*part, -1);

    if (!part[1] || !g_strv_contains (roles, lower))
      g_string_append_printf (place, "/%s", lower);
  }
  return g_string_free (place, FALSE);
}

static void
enter (GHashTable *table, char *key, int index)
{
  g_hash_table_insert (
      table, key,
      GINT_TO_POINTER (g_hash_table_contains (table, key) ? FRUIT_PAIRING_SEVERAL : index));
}

FruitPairing *
fruit_pairing_new (const GPtrArray *pictures)
{
  FruitPairing *self = g_new (FruitPairing, 1);

  self->places = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < pictures->len; i++) {
    const char *path = pictures->pdata[i];
    g_autofree char *stem = g_strndup (path, strrchr (path, '.') - path);

    enter (self->places, get_place (stem), (int) i);
    enter (self->names, get_name (stem), (int) i);
  }
  return self;
}

void
fruit_pairing_free (FruitPairing *self)
{
  g_hash_table_unref (self->places);
  g_hash_table_unref (self->names);
  g_free (self);
}

static int
look_up (GHashTable *table, char *key)
{
  gpointer index;
  const gboolean is_found = g_hash_table_lookup_extended (table, key, NULL, &index);

  g_free (key);
  return is_found ? GPOINTER_TO_INT (index) : FRUIT_PAIRING_NONE;
}

int
fruit_pairing_find (const FruitPairing *self, const char *stem)
{
  const int index = look_up (self->places, get_place (stem));

  return index != FRUIT_PAIRING_NONE ? index : look_up (self->names, get_name (stem));
}
