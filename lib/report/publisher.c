#include "report/publisher.h"

#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "report/broker.h"
#include "report/destination.h"

/* In memory, while a disk is full or a reader has stalled. */
#define MAX_QUEUED_BYTES (32 << 20)
#define MAX_BATCH 1000

#define FORWARD_PERIOD (50 * G_TIME_SPAN_MILLISECOND)
#define RETRY_PERIOD G_TIME_SPAN_SECOND

typedef FruitDestination *(*Opener) (const FruitPublisherOptions *options, GError **error);

struct FruitPublisher {
  char *key;
  guint n_users; /* under the registry's lock */
  FruitDestination *destination;
  GThread *thread;

  GMutex mutex;
  GCond changed;
  GQueue lines;
  gsize n_bytes;
  guint64 n_unstored, n_dropped;
  gboolean is_closing;
  FruitPublisherStatus delivery; /* the destination's share */
};

static GMutex registry_mutex;
static GSList *registry;

static Opener
find_opener (const char *location, GError **error)
{
  if (fruit_location_is_broker (location))
    return fruit_mqtt_destination_open;
  if (!strstr (location, "://")) {
    if (g_str_equal (location, "-") ||
        fruit_path_has_ending (location, (const char *[]){ "jsonl", "ndjson", "csv", NULL }))
      return fruit_text_destination_open;
    if (fruit_path_has_ending (location, (const char *[]){ "db", "sqlite", "sqlite3", NULL }))
      return fruit_store_destination_open;
  }
  /* Not repeated here, since an address may hold a password. */
  (void) fruit_fail (error, SETTING,
                     "the location must be -, a .jsonl, .csv or .db file, or an mqtt:// or "
                     "mqtts:// address");
  return NULL;
}

gboolean
fruit_publisher_check (const FruitPublisherOptions *options, GError **error)
{
  g_auto (FruitBroker) broker = { 0 };

  return fruit_location_is_broker (options->location)
             ? fruit_broker_init (&broker, options, error)
             : find_opener (options->location, error) != NULL;
}

/* With the lock held, which it releases while it writes. What fails stays in the batch. */
static gboolean
deliver (FruitPublisher *self, GQueue *batch)
{
  FruitDestination *destination = self->destination;
  g_autoptr (GError) error = NULL;

  while (batch->length < MAX_BATCH && self->lines.length > 0) {
    g_queue_push_tail_link (batch, g_queue_pop_head_link (&self->lines));
    self->n_bytes -= ((FruitLine *) batch->tail->data)->length;
  }

  g_mutex_unlock (&self->mutex);
  const gboolean ok = batch->length == 0 || destination->write (destination, batch, &error);
  if (destination->forward)
    destination->forward (destination, ok ? &error : NULL);
  g_mutex_lock (&self->mutex);

  if (ok) {
    self->n_unstored -= batch->length;
    g_queue_clear_full (batch, g_free);
  }
  self->delivery = (FruitPublisherStatus){ destination->n_waiting, destination->n_dropped };
  g_strlcpy (self->delivery.trouble, error ? error->message : "", sizeof self->delivery.trouble);
  return ok;
}

static gpointer
work (gpointer data)
{
  FruitPublisher *self = data;
  const GTimeSpan rest = self->destination->forward ? FORWARD_PERIOD : G_TIME_SPAN_HOUR;
  GQueue batch = G_QUEUE_INIT;

  g_mutex_lock (&self->mutex);
  for (;;) {
    const gboolean is_last_try = self->is_closing, ok = deliver (self, &batch);
    const gint64 deadline = g_get_monotonic_time () + (ok ? rest : RETRY_PERIOD);

    if (is_last_try && (!ok || self->lines.length == 0))
      break;
    while (!self->is_closing && (!ok || self->lines.length == 0) &&
           g_cond_wait_until (&self->changed, &self->mutex, deadline))
      continue;
  }
  g_mutex_unlock (&self->mutex);
  g_queue_clear_full (&batch, g_free);
  return NULL;
}

FruitPublisher *
fruit_publisher_open (const FruitPublisherOptions *options, GError **error)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&registry_mutex);
  const Opener opener = find_opener (options->location, error);
  /* Each source has its own connection to a broker, for the sake of its last will. */
  g_autofree char *key = opener == fruit_mqtt_destination_open
                             ? g_strconcat (options->location, "\n", options->source, NULL)
                             : g_canonicalize_filename (options->location, NULL);

  for (const GSList *link = registry; opener && link; link = link->next) {
    FruitPublisher *other = link->data;

    if (g_str_equal (other->key, key)) {
      other->n_users++;
      return other;
    }
  }

  FruitDestination *destination = opener ? opener (options, error) : NULL;
  if (!destination)
    return NULL;

  FruitPublisher *self = g_new (FruitPublisher, 1);
  *self = (FruitPublisher){ g_steal_pointer (&key), 1, destination };
  g_mutex_init (&self->mutex);
  g_cond_init (&self->changed);
  self->thread = g_thread_new ("publisher", work, self);
  registry = g_slist_prepend (registry, self);
  return self;
}

gboolean
fruit_publisher_close (FruitPublisher *self, GError **error)
{
  g_mutex_lock (&registry_mutex);
  const gboolean is_last = --self->n_users == 0;
  if (is_last)
    registry = g_slist_remove (registry, self);
  g_mutex_unlock (&registry_mutex);
  if (!is_last)
    return TRUE;

  g_mutex_lock (&self->mutex);
  self->is_closing = TRUE;
  g_cond_signal (&self->changed);
  g_mutex_unlock (&self->mutex);
  g_thread_join (self->thread);
  self->destination->close (self->destination);

  const gboolean ok = self->n_unstored == 0;
  if (!ok)
    g_set_error (error, G_FILE_ERROR, G_FILE_ERROR_IO, "%" G_GUINT64_FORMAT " records are lost: %s",
                 self->n_unstored, self->delivery.trouble);
  g_queue_clear_full (&self->lines, g_free);
  g_cond_clear (&self->changed);
  g_mutex_clear (&self->mutex);
  g_free (self->key);
  g_free (self);
  return ok;
}

/* Totals are running ones, so the oldest counts matter least. A tenth goes at once, so that the
 * ends of passes, which gather at the head, are not walked over for every record. */
static void
make_room (FruitPublisher *self)
{
  for (GList *link = self->lines.head, *next;
       link && self->n_bytes > MAX_QUEUED_BYTES - MAX_QUEUED_BYTES / 10; link = next) {
    FruitLine *line = link->data;

    next = link->next;
    if (line->ends_pass)
      continue;
    self->n_bytes -= line->length;
    self->n_unstored--;
    self->n_dropped++;
    g_queue_delete_link (&self->lines, link);
    g_free (line);
  }
}

void
fruit_publisher_send (FruitPublisher *self, const FruitRecord *record)
{
  g_autoptr (GString) text = g_string_sized_new (512);

  self->destination->format (record, text);

  FruitLine *line = g_malloc (sizeof *line + text->len + 1);
  *line = (FruitLine){ record->stamp->ends_pass, text->len };
  memcpy (line->text, text->str, text->len + 1);

  g_mutex_lock (&self->mutex);
  if (self->n_bytes > MAX_QUEUED_BYTES)
    make_room (self);
  g_queue_push_tail (&self->lines, line);
  self->n_bytes += line->length;
  self->n_unstored++;
  g_cond_signal (&self->changed);
  g_mutex_unlock (&self->mutex);
}

FruitPublisherStatus
fruit_publisher_get_status (FruitPublisher *self)
{
  g_mutex_lock (&self->mutex);
  FruitPublisherStatus status = self->delivery;
  status.n_waiting += self->n_unstored;
  status.n_dropped += self->n_dropped;
  g_mutex_unlock (&self->mutex);
  if (!*status.trouble && status.n_dropped > 0 && status.n_waiting > MAX_BATCH)
    g_strlcpy (status.trouble, "records come faster than they are read", sizeof status.trouble);
  return status;
}
