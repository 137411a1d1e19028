#include "report/broker.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"

#define PLAIN_PORT 1883
#define TLS_PORT 8883
#define DEFAULT_PREFIX "fruitdet"
#define MAX_FILE_SIZE (4 << 20)

gboolean
fruit_location_is_broker (const char *location)
{
  const char *scheme = g_uri_peek_scheme (location);

  return g_strcmp0 (scheme, "mqtt") == 0 || g_strcmp0 (scheme, "mqtts") == 0;
}

static gboolean
read_address (FruitBroker *self, const FruitPublisherOptions *options, GError **error)
{
  g_autoptr (GUri) uri = g_uri_parse (options->location, G_URI_FLAGS_NONE, NULL);

  if (strchr (options->location, '@'))
    return fruit_fail (error, SETTING,
                       "a password in a broker's address shows in the list of processes; give "
                       "credentials, or FRUITDET_MQTT_USERNAME and FRUITDET_MQTT_PASSWORD");
  if (!uri || !g_uri_get_host (uri) || !*g_uri_get_host (uri) || g_uri_get_query (uri) ||
      g_uri_get_fragment (uri) || strpbrk (g_uri_get_path (uri), "+#"))
    return fruit_fail (error, SETTING,
                       "a broker's address is mqtt[s]://host[:port][/topic], without + # or ?");

  g_autofree char *prefix = g_strdup (g_uri_get_path (uri) + strspn (g_uri_get_path (uri), "/"));
  g_autofree char *source = fruit_name_escape (options->source);

  self->host = g_strdup (g_uri_get_host (uri));
  self->uses_tls = g_str_equal (g_uri_get_scheme (uri), "mqtts");
  self->port = g_uri_get_port (uri) > 0 ? g_uri_get_port (uri)
               : self->uses_tls         ? TLS_PORT
                                        : PLAIN_PORT;
  self->topic = g_build_path ("/", *prefix ? prefix : DEFAULT_PREFIX, source, NULL);
  return TRUE;
}

static gboolean
read_credentials (FruitBroker *self, const char *path, GError **error)
{
  if (!path) {
    self->username = g_strdup (g_getenv ("FRUITDET_MQTT_USERNAME"));
    self->password = g_strdup (g_getenv ("FRUITDET_MQTT_PASSWORD"));
    return self->username || !self->password ||
           fruit_fail (error, SETTING, "FRUITDET_MQTT_PASSWORD needs FRUITDET_MQTT_USERNAME");
  }

  g_autofree char *text = fruit_file_read_text (path, MAX_FILE_SIZE, error);
  if (!text)
    return FALSE;

  const char *colon = strchr (g_strstrip (text), ':');
  if (!colon || strchr (text, '\n'))
    return fruit_fail (error, FORMAT, "%s: must be one line, username:password", path);
  self->username = g_strndup (text, colon - text);
  self->password = g_strdup (colon + 1);
  return TRUE;
}

static gboolean
read_authority (FruitBroker *self, const char *path, GError **error)
{
  if (!path)
    return TRUE;
  if (!self->uses_tls)
    return fruit_fail (error, SETTING,
                       "ca-file needs an mqtts:// address; mqtt:// is not encrypted");

  g_autoptr (GBytes) certificates = fruit_file_read (path, MAX_FILE_SIZE, error);
  self->ca_file = g_strdup (path);
  return certificates != NULL;
}

gboolean
fruit_broker_init (FruitBroker *self, const FruitPublisherOptions *options, GError **error)
{
  return read_address (self, options, error) &&
         read_credentials (self, options->credentials, error) &&
         read_authority (self, options->ca_file, error);
}

void
fruit_broker_clear (FruitBroker *self)
{
  g_free (self->host);
  g_free (self->ca_file);
  g_free (self->username);
  g_free (self->password);
  g_free (self->topic);
}
