/* Picture files, upright as their EXIF data says. */
#pragma once

#include <fruitdet/frame.h>
#include <gdk-pixbuf/gdk-pixbuf.h>

GdkPixbuf *fruit_picture_load (const char *path, GError **error);

/* PNG if the name ends so, and otherwise JPEG. */
gboolean fruit_picture_save (GdkPixbuf *picture, const char *path, GError **error);

FruitFrame fruit_picture_get_frame (GdkPixbuf *picture);

/* By the name's ending, in either letter case. */
gboolean fruit_path_is_picture (const char *path);
