/* Decoded pictures, of which the least recently used go when they outgrow a limit. */
#pragma once

#include <gdk-pixbuf/gdk-pixbuf.h>

typedef struct FruitPictureCache FruitPictureCache;

FruitPictureCache *fruit_picture_cache_new (gsize max_bytes);
void fruit_picture_cache_free (FruitPictureCache *self);

/* A reference to what fruit_picture_load_within() gives, to be read and not changed.
 * Any thread may call this. */
GdkPixbuf *fruit_picture_cache_get (FruitPictureCache *self, const char *path, int max_side,
                                    GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitPictureCache, fruit_picture_cache_free)
