#include "report/store.h"

#include "report-resources.h"
#include "report/destination.h"

#define APPLICATION_ID 0x46525443 /* "FRTC" */
#define VERSION 1

typedef struct {
  FruitDestination parent;
  sqlite3 *db;
  sqlite3_stmt *insert; /* kept, since its triggers take longer to compile than to run */
} Store;

sqlite3 *
fruit_store_open (const char *path, gboolean creates, GError **error)
{
  g_autoptr (GBytes) schema =
      g_resource_lookup_data (fruit_report_get_resource (), "/fruitdet/report/schema.sql", 0, NULL);
  const FruitSqlFormat format = { "a count database", APPLICATION_ID, VERSION,
                                  g_bytes_get_data (schema, NULL) };

  return fruit_sql_open (path, &format, creates, error);
}

static gboolean
store_write (FruitDestination *destination, const GQueue *lines, GError **error)
{
  const Store *self = (Store *) destination;
  GError *failure = NULL;

  if (!fruit_sql_begin (self->db, error))
    return FALSE;
  for (const GList *link = lines->head; link && !failure; link = link->next) {
    sqlite3_bind_text (self->insert, 1, ((FruitLine *) link->data)->text, -1, SQLITE_STATIC);
    fruit_sql_step (self->insert, &failure);
    sqlite3_reset (self->insert);
  }
  if (failure)
    g_propagate_error (error, failure);
  return fruit_sql_end (self->db, !failure, error);
}

static void
store_close (FruitDestination *destination)
{
  Store *self = (Store *) destination;

  sqlite3_finalize (self->insert);
  sqlite3_close (self->db);
  g_free (self);
}

FruitDestination *
fruit_store_destination_open (const FruitPublisherOptions *options, GError **error)
{
  g_autoptr (sqlite3) db = fruit_store_open (options->location, TRUE, error);
  sqlite3_stmt *insert =
      db ? fruit_sql_prepare (db, error, "INSERT INTO records VALUES (?)", "") : NULL;

  if (!insert)
    return NULL;

  Store *self = g_new (Store, 1);
  *self = (Store){ { fruit_record_append_json, store_write, .close = store_close },
                   g_steal_pointer (&db),
                   insert };
  return &self->parent;
}
