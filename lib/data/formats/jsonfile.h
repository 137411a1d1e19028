/* A JSON file whose objects know their lines, for errors that name them. */
#pragma once

#include "base/json.h"

typedef struct {
  char *path;
  JsonNode *root;
  GHashTable *lines; /* by JsonObject */
} FruitJsonFile;

/* Members called `unwanted`, if that is not NULL, are dropped as they are read. */
FruitJsonFile *fruit_json_file_load (const char *path, gsize limit, const char *unwanted,
                                     GError **error);
void fruit_json_file_free (FruitJsonFile *self);

/* Puts the place of an item of one of the root's lists in front of the error, and is FALSE. */
gboolean fruit_json_file_blame (const FruitJsonFile *self, const char *list, guint index,
                                GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitJsonFile, fruit_json_file_free)
