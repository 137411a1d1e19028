/* gdk-pixbuf tells a JPEG's orientation only with its pixels, so its segments are walked here. */
#include "data/formats/header.h"

#include <gdk-pixbuf/gdk-pixbuf.h>
#include <string.h>

#include "base/error.h"

#define EXIF_SIGNATURE "Exif\0"
#define ORIENTATION_TAG 0x112
#define ENTRY_SIZE 12

enum {
  MARKER_SCAN = 0xda,
  MARKER_EXIF = 0xe1,
  MARKER_PADDING = 0xff
};

static guint
read_16 (const guint8 *bytes, gboolean is_big_endian)
{
  return bytes[!is_big_endian] << 8 | bytes[is_big_endian];
}

static int
find_orientation (const guint8 *tiff, gsize size)
{
  if (size < 8)
    return FRUIT_UPRIGHT;

  /* A segment is under 64 KiB, so the low half of an offset is all of it. */
  const gboolean is_big = tiff[0] == 'M';
  const gsize directory = read_16 (tiff + (is_big ? 6 : 4), is_big);
  guint n_entries = directory + 2 <= size ? read_16 (tiff + directory, is_big) : 0;

  for (gsize at = directory + 2; n_entries > 0 && at + ENTRY_SIZE <= size;
       n_entries--, at += ENTRY_SIZE) {
    const guint value = read_16 (tiff + at + 8, is_big);

    if (read_16 (tiff + at, is_big) == ORIENTATION_TAG && value >= 1 && value <= 8)
      return (int) value;
  }
  return FRUIT_UPRIGHT;
}

static gboolean
is_frame_marker (int marker)
{
  return (marker & 0xf0) == 0xc0 && (marker == 0xc0 || marker % 4 != 0);
}

static void
read_jpeg (const guint8 *bytes, gsize size, FruitPictureHeader *header)
{
  for (gsize at = 2; at + 4 <= size && bytes[at] == 0xff && bytes[at + 1] != MARKER_SCAN;) {
    const int marker = bytes[at + 1];
    const guint8 *body = bytes + at + 4;
    const gsize length = MIN (MAX (read_16 (bytes + at + 2, TRUE), 2) - 2, size - at - 4);

    if (marker == MARKER_EXIF && length >= sizeof EXIF_SIGNATURE &&
        memcmp (body, EXIF_SIGNATURE, sizeof EXIF_SIGNATURE) == 0) {
      header->orientation =
          find_orientation (body + sizeof EXIF_SIGNATURE, length - sizeof EXIF_SIGNATURE);
    } else if (is_frame_marker (marker) && length >= 5) {
      header->height = (int) read_16 (body + 1, TRUE);
      header->width = (int) read_16 (body + 3, TRUE);
    }
    at += marker == MARKER_PADDING ? 1 : 4 + length;
  }
}

gboolean
fruit_picture_header_read (const char *path, FruitPictureHeader *header, GError **error)
{
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return fruit_fail (error, FORMAT, "%s: not a regular file", path);

  g_autoptr (GMappedFile) file = g_mapped_file_new (path, FALSE, error);
  if (!file)
    return FALSE;

  const guint8 *bytes = (const guint8 *) g_mapped_file_get_contents (file);
  const gsize size = g_mapped_file_get_length (file);

  *header = (FruitPictureHeader){ .orientation = FRUIT_UPRIGHT };
  if (size > 2 && bytes[0] == 0xff && bytes[1] == 0xd8)
    read_jpeg (bytes, size, header);
  if (header->width == 0)
    gdk_pixbuf_get_file_info (path, &header->width, &header->height);
  return (header->width > 0 && header->height > 0) ||
         fruit_fail (error, FORMAT, "%s: not a picture that can be read", path);
}
