#include "data/formats/jsonfile.h"

#include "base/file.h"

/* The root is at depth 1, and the objects in its lists at 2. */
#define ITEM_DEPTH 2

typedef struct {
  GHashTable *lines;
  const char *unwanted;
  int depth;
  guint item_line;
} Loader;

static void
start_object (JsonParser *parser, Loader *self)
{
  if (++self->depth == ITEM_DEPTH)
    self->item_line = json_parser_get_current_line (parser);
}

static void
end_object (JsonParser *parser, JsonObject *object, Loader *self)
{
  if (self->depth-- != ITEM_DEPTH)
    return;
  g_hash_table_insert (self->lines, object, GUINT_TO_POINTER (self->item_line));
  if (self->unwanted)
    json_object_remove_member (object, self->unwanted);
}

FruitJsonFile *
fruit_json_file_load (const char *path, gsize limit, const char *unwanted, GError **error)
{
  g_autofree char *text = fruit_file_read_text (path, limit, error);
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (FruitJsonFile) self = g_new0 (FruitJsonFile, 1);
  Loader loader = { g_hash_table_new (NULL, NULL), unwanted };

  self->path = g_strdup (path);
  self->lines = loader.lines;
  g_signal_connect (parser, "object-start", G_CALLBACK (start_object), &loader);
  g_signal_connect (parser, "object-end", G_CALLBACK (end_object), &loader);
  self->root = text ? fruit_json_parse_with (parser, text, -1, path, error) : NULL;
  return self->root ? g_steal_pointer (&self) : NULL;
}

void
fruit_json_file_free (FruitJsonFile *self)
{
  g_free (self->path);
  g_clear_pointer (&self->root, json_node_unref);
  g_hash_table_unref (self->lines);
  g_free (self);
}

gboolean
fruit_json_file_blame (const FruitJsonFile *self, const char *list, guint index, GError **error)
{
  JsonNode *item = fruit_json_item (fruit_json_member (self->root, list), index);

  /* The item is named too, since many files are one line. */
  g_prefix_error (error, "item %u of '%s': ", index + 1, list);
  if (JSON_NODE_HOLDS_OBJECT (item))
    g_prefix_error (
        error, "%s:%u: ", self->path,
        GPOINTER_TO_UINT (g_hash_table_lookup (self->lines, json_node_get_object (item))));
  else
    g_prefix_error (error, "%s: ", self->path);
  return FALSE;
}
