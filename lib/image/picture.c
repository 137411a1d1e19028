#include "image/picture.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"

#define MAX_FILE_SIZE (512 << 20)

/* Stops the loader before it allocates a picture that is over the limit. */
static void
check_size (GdkPixbufLoader *loader, int width, int height, gpointer longest_side)
{
  *(int *) longest_side = MAX (width, height);
  if (MAX (width, height) > FRUIT_MAX_FRAME_SIDE)
    gdk_pixbuf_loader_set_size (loader, 0, 0);
}

static void
note_rows (GdkPixbufLoader *loader, int x, int y, int width, int height, gpointer rows_done)
{
  *(int *) rows_done = MAX (*(int *) rows_done, y + height);
}

static GdkPixbuf *
decode (GBytes *bytes, GError **error)
{
  g_autoptr (GdkPixbufLoader) loader = gdk_pixbuf_loader_new ();
  int longest_side = 0, rows_done = 0;

  g_signal_connect (loader, "size-prepared", G_CALLBACK (check_size), &longest_side);
  g_signal_connect (loader, "area-updated", G_CALLBACK (note_rows), &rows_done);

  gboolean ok =
      g_bytes_get_size (bytes) == 0 || gdk_pixbuf_loader_write_bytes (loader, bytes, error);
  /* On closing, some loaders start their work, and others make up the rows that are missing. */
  const int rows_read = rows_done;
  ok = gdk_pixbuf_loader_close (loader, ok ? error : NULL) && ok;

  GdkPixbuf *picture = gdk_pixbuf_loader_get_pixbuf (loader);
  if (longest_side > FRUIT_MAX_FRAME_SIDE) {
    g_clear_error (error);
    ok = fruit_fail (error, LIMIT, "a side of %d pixels is over the limit of %d", longest_side,
                     FRUIT_MAX_FRAME_SIDE);
  } else if (ok &&
             (!picture || (rows_read ? rows_read : rows_done) < gdk_pixbuf_get_height (picture))) {
    /* The loader would hand over what it has, and half a tree gives half a count. */
    ok = fruit_fail (error, FORMAT, "truncated: the file ends before the picture does");
  }
  return ok ? gdk_pixbuf_apply_embedded_orientation (picture) : NULL;
}

GdkPixbuf *
fruit_picture_load (const char *path, GError **error)
{
  g_autoptr (GBytes) bytes = fruit_file_read (path, MAX_FILE_SIZE, error);

  if (!bytes)
    return NULL;

  GdkPixbuf *picture = decode (bytes, error);
  if (!picture)
    g_prefix_error (error, "%s: ", path);
  return picture;
}

gboolean
fruit_picture_save (GdkPixbuf *picture, const char *path, GError **error)
{
  if (fruit_path_has_ending (path, (const char *[]){ "png", NULL }))
    return gdk_pixbuf_save (picture, path, "png", error, NULL);
  return gdk_pixbuf_save (picture, path, "jpeg", error, "quality", "92", NULL);
}

FruitFrame
fruit_picture_get_frame (GdkPixbuf *picture)
{
  return (FruitFrame){
    .format = gdk_pixbuf_get_has_alpha (picture) ? FRUIT_FORMAT_RGBX : FRUIT_FORMAT_RGB,
    .width = gdk_pixbuf_get_width (picture),
    .height = gdk_pixbuf_get_height (picture),
    .planes = { gdk_pixbuf_get_pixels (picture) },
    .strides = { gdk_pixbuf_get_rowstride (picture) },
  };
}

gboolean
fruit_path_is_picture (const char *path)
{
  return fruit_path_has_ending (path, (const char *[]){ "jpg", "jpeg", "png", "bmp", "tif", "tiff",
                                                        "ppm", "webp", "heic", NULL });
}
