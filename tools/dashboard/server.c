#include "dashboard/server.h"

#include <fruitdet/types.h>

#include "dashboard/routes.h"
#include "report/datetime.h"
#include "report/store.h"
#include "site/chain.h"

struct FruitDashboard {
  FruitAccess *access;
  SoupServer *server;
  char *folder;
  FruitRequest blank; /* what every request starts as */
};

static guint
status_of (const GError *error)
{
  if (error->domain == FRUIT_HTTP_ERROR)
    return error->code;
  return g_error_matches (error, FRUIT_ERROR, FRUIT_ERROR_SETTING)
             ? SOUP_STATUS_BAD_REQUEST
             : SOUP_STATUS_INTERNAL_SERVER_ERROR;
}

static void
answer (SoupServer *server, SoupServerMessage *message, const char *path, GHashTable *query,
        gpointer data)
{
  g_autoptr (GHashTable) parameters =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GError) error = NULL;
  FruitRequest request = ((const FruitDashboard *) data)->blank;

  request.message = message;
  request.parameters = parameters;
  if (!fruit_routes_answer (&request, path, query, &error))
    fruit_respond_with_error (message, status_of (error), error->message);
}

FruitDashboard *
fruit_dashboard_start (const char *database, FruitAccess *access, const GPtrArray *cameras,
                       GError **error)
{
  static const GPtrArray no_cameras;
  g_autofree char *path = g_canonicalize_filename (database, NULL);
  g_autoptr (FruitDashboard) self = g_new (FruitDashboard, 1);

  *self = (FruitDashboard){ access, soup_server_new ("server-header", "fruitdet", NULL),
                            g_path_get_dirname (path) };
  self->blank = (FruitRequest){
    .db = fruit_store_open (database, FALSE, error),
    .folder = self->folder,
    .cameras = cameras ? cameras : &no_cameras,
    .viewers =
        g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) fruit_chain_free),
  };
  if (!self->blank.db || !fruit_routes_prepare (self->blank.db, error))
    return NULL;
  soup_server_add_handler (self->server, NULL, answer, self, NULL);

  g_autofree char *address = fruit_access_listen (access, self->server, error);
  if (!address)
    return NULL;
  g_printerr ("The dashboard is at %s\n", address);
  return g_steal_pointer (&self);
}

void
fruit_dashboard_free (FruitDashboard *self)
{
  soup_server_disconnect (self->server);
  g_object_unref (self->server);
  g_hash_table_unref (self->blank.viewers);
  sqlite3_close (self->blank.db);
  fruit_access_free (self->access);
  g_free (self->folder);
  g_free (self);
}

gboolean
fruit_dashboard_adopt_timezone (const char *database, GError **error)
{
  g_autoptr (sqlite3) db = fruit_store_open (database, FALSE, error);
  g_autoptr (sqlite3_stmt) zone =
      db ? fruit_sql_prepare (db, error, "SELECT value FROM settings WHERE key = 'timezone'", "")
         : NULL;

  if (zone && fruit_sql_step (zone, NULL))
    fruit_time_set_zone (fruit_sql_text (zone, 0));
  return zone != NULL;
}
