#include "site/source.h"

#include <string.h>

#include "base/error.h"

#define NAME " name=fruit-source"

/* Over UDP, lost packets tear the picture. */
#define RTSP "rtspsrc" NAME " latency=200 protocols=tcp ! application/x-rtp,media=video"
#define HTTP "souphttpsrc" NAME " is-live=true do-timestamp=true"

FruitSourceKind
fruit_source_classify (const char *source)
{
  g_autofree char *first_word = g_strndup (source, strcspn (source, " \t\n!"));
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (first_word);

  if (factory)
    return FRUIT_SOURCE_LAUNCH_LINE;
  if (strstr (first_word, "://"))
    return FRUIT_SOURCE_ADDRESS;
  if (strstr (source, " ! ") || strstr (source, "://"))
    return FRUIT_SOURCE_LAUNCH_LINE;
  return g_str_has_prefix (source, "/dev/v") ? FRUIT_SOURCE_DEVICE : FRUIT_SOURCE_FOOTAGE;
}

static void
set_unescaped (GstElement *element, const char *property, const char *text)
{
  g_autofree char *plain = g_uri_unescape_string (text, NULL);

  g_object_set (element, property, plain ? plain : text, NULL);
}

/* The password is kept out of the address, which GStreamer logs. People paste it as it is, so it
 * runs to the last @ whatever it holds. */
static void
set_location (GstElement *element, const char *address)
{
  g_auto (GStrv) parts = g_regex_split_simple ("^(\\w+://)([^:/]*):(.*)@(?=[^@]+$)", address, 0, 0);
  const gboolean has_password = g_strv_length (parts) == 5;
  g_autofree char *bare = has_password ? g_strconcat (parts[1], parts[4], NULL) : NULL;

  g_object_set (element, "location", bare ? bare : address, NULL);
  if (has_password) {
    set_unescaped (element, "user-id", parts[2]);
    set_unescaped (element, "user-pw", parts[3]);
  }
}

static GstElement *
parse (const char *head, const char *rest, GError **error)
{
  g_autofree char *line = g_strconcat (head, " ! ", rest, NULL);
  GstElement *pipeline = gst_parse_launch_full (line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);

  return pipeline ? gst_object_ref_sink (pipeline) : NULL;
}

/* `property` is NULL for an address that may have a password. */
static GstElement *
build (const char *head, const char *property, const char *source, const char *rest, GError **error)
{
  GstElement *pipeline = parse (head, rest, error);
  g_autoptr (GstElement) element =
      pipeline ? gst_bin_get_by_name (GST_BIN (pipeline), "fruit-source") : NULL;

  if (element && property)
    g_object_set (element, property, source, NULL);
  else if (element)
    set_location (element, source);
  return pipeline;
}

static GstElement *
build_address (const char *address, const char *rest, GError **error)
{
  const char *scheme = g_uri_peek_scheme (address);

  if (!scheme || !gst_uri_protocol_is_supported (GST_URI_SRC, scheme)) {
    (void) fruit_fail (error, SETTING, "no installed GStreamer element reads %s addresses",
                       scheme ? scheme : "such");
    return NULL;
  }
  if (g_str_has_prefix (scheme, "rtsp"))
    return build (RTSP, NULL, address, rest, error);
  if (g_str_has_prefix (scheme, "http"))
    return build (HTTP, NULL, address, rest, error);
  return build ("urisourcebin" NAME, "uri", address, rest, error);
}

GstElement *
fruit_source_build (const char *source, const char *rest, GError **error)
{
  switch (fruit_source_classify (source)) {
  case FRUIT_SOURCE_FOOTAGE:
    return build ("filesrc" NAME, "location", source, rest, error);
  case FRUIT_SOURCE_DEVICE:
    return build ("v4l2src" NAME, "device", source, rest, error);
  case FRUIT_SOURCE_ADDRESS:
    return build_address (source, rest, error);
  default:
    return parse (source, rest, error);
  }
}
