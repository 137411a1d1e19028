#include "base/file.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "base/error.h"

static gboolean
read_within (const char *path, gsize limit, char **data, gsize *size, GError **error)
{
  GStatBuf info;

  if (g_stat (path, &info) != 0) {
    const int cause = errno;

    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (cause), "%s: %s", path,
                 g_strerror (cause));
    return FALSE;
  }
  if (!S_ISREG (info.st_mode))
    return fruit_fail (error, FORMAT, "%s: not a regular file", path);
  if ((gsize) info.st_size > limit)
    return fruit_fail (error, LIMIT, "%s: larger than the limit of %zu MiB", path, limit >> 20);
  return g_file_get_contents (path, data, size, error);
}

GBytes *
fruit_file_read (const char *path, gsize limit, GError **error)
{
  char *data;
  gsize size;

  return read_within (path, limit, &data, &size, error) ? g_bytes_new_take (data, size) : NULL;
}

char *
fruit_file_read_text (const char *path, gsize limit, GError **error)
{
  g_autofree char *text = NULL;
  const char *invalid;
  gsize size;

  if (!read_within (path, limit, &text, &size, error))
    return NULL;
  if (!g_utf8_validate_len (text, size, &invalid)) {
    (void) fruit_fail (error, FORMAT, "%s: byte %td is not UTF-8 text; save the file as UTF-8", path,
                       invalid - text + 1);
    return NULL;
  }

  char *out = text;
  for (const char *in = text + (g_str_has_prefix (text, "\ufeff") ? 3 : 0); *in; in++) {
    if (*in != '\r')
      *out++ = *in;
    else if (in[1] != '\n')
      *out++ = '\n';
  }
  *out = '\0';
  return g_steal_pointer (&text);
}
