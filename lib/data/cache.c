#include "data/cache.h"

#include "image/picture.h"

typedef struct {
  GList link;
  char *key;
  GdkPixbuf *picture;
} Entry;

struct FruitPictureCache {
  GMutex mutex;
  GHashTable *entries;
  GQueue recent; /* the latest first */
  gsize bytes, max_bytes;
};

static void
free_entry (gpointer data)
{
  Entry *entry = data;

  g_free (entry->key);
  g_object_unref (entry->picture);
  g_free (entry);
}

FruitPictureCache *
fruit_picture_cache_new (gsize max_bytes)
{
  FruitPictureCache *self = g_new0 (FruitPictureCache, 1);

  g_mutex_init (&self->mutex);
  self->entries = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_entry);
  self->max_bytes = max_bytes;
  return self;
}

void
fruit_picture_cache_free (FruitPictureCache *self)
{
  g_hash_table_unref (self->entries);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

static GdkPixbuf *
look_up (FruitPictureCache *self, const char *key)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Entry *entry = g_hash_table_lookup (self->entries, key);

  if (!entry)
    return NULL;
  g_queue_unlink (&self->recent, &entry->link);
  g_queue_push_head_link (&self->recent, &entry->link);
  return g_object_ref (entry->picture);
}

static void
store (FruitPictureCache *self, const char *key, GdkPixbuf *picture)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (g_hash_table_contains (self->entries, key))
    return;

  Entry *entry = g_new (Entry, 1);
  *entry = (Entry){ { entry }, g_strdup (key), g_object_ref (picture) };
  g_hash_table_insert (self->entries, entry->key, entry);
  g_queue_push_head_link (&self->recent, &entry->link);
  self->bytes += gdk_pixbuf_get_byte_length (picture);

  while (self->bytes > self->max_bytes) {
    const Entry *oldest = g_queue_pop_tail_link (&self->recent)->data;

    self->bytes -= gdk_pixbuf_get_byte_length (oldest->picture);
    g_hash_table_remove (self->entries, oldest->key);
  }
}

GdkPixbuf *
fruit_picture_cache_get (FruitPictureCache *self, const char *path, int max_side, GError **error)
{
  g_autofree char *key = g_strdup_printf ("%d %s", max_side, path);
  GdkPixbuf *picture = look_up (self, key);

  if (picture)
    return picture;
  /* Outside the lock: now and then two threads decode the same file, but none waits for another. */
  picture = fruit_picture_load_within (path, max_side, error);
  if (picture)
    store (self, key, picture);
  return picture;
}
