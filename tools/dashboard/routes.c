#include "dashboard/routes.h"

#include <string.h>

#include "dashboard-resources.h"
#include "dashboard/handlers.h"
#include "dashboard/table.h"
#include "dashboard/yield.h"

#define RESOURCES "/fruitdet/dashboard/"

/* A parameter that is not given matches anything, or changes nothing. An empty one is NULL. */
#define MATCH(name) "(:" #name " IS NULL OR " #name " IS nullif (:" #name ", ''))"
#define SET(name) #name " = iif (:" #name " IS NULL, " #name ", nullif (:" #name ", ''))"
#define PAGE " LIMIT ifnull (nullif (:limit, ''), -1) OFFSET ifnull (nullif (:offset, ''), 0)"
#define DEFAULT_LIMIT "100"

typedef struct {
  const char *method, *path; /* a * stands for the last part */
  const char *parameters;
  gboolean (*answer) (FruitRequest *request, GError **error);
  const char *sql;
} Route;

static gboolean
answer_video (FruitRequest *request, GError **error)
{
  g_autoptr (sqlite3_stmt) row = fruit_request_prepare (request, request->sql, NULL);

  if (!row || !fruit_sql_step (row, NULL))
    return fruit_http_fail (error, NOT_FOUND, "that recording has been deleted");

  const char *path = fruit_sql_text (row, 0);
  return fruit_request_respond_with_file (
      request, FRUIT_RECORDINGS_FOLDER, path,
      g_str_has_suffix (path, ".mp4") ? "video/mp4" : "video/x-matroska", error);
}

static gboolean
answer_page (FruitRequest *request, GError **error)
{
  static const char *const types[][2] = { { ".html", "text/html; charset=utf-8" },
                                          { ".css", "text/css" },
                                          { ".js", "text/javascript" },
                                          { ".svg", "image/svg+xml" } };
  g_autofree char *path =
      g_strconcat (RESOURCES "page/", *request->name ? request->name : "index.html", NULL);

  for (guint i = 0; i < G_N_ELEMENTS (types); i++) {
    GBytes *file = g_str_has_suffix (path, types[i][0])
                       ? g_resource_lookup_data (fruit_dashboard_get_resource (), path, 0, NULL)
                       : NULL;

    if (file) {
      fruit_request_respond (request, types[i][1], file);
      return TRUE;
    }
  }
  return fruit_http_fail (error, NOT_FOUND, "there is no such page");
}

/* clang-format off */
static const Route routes[] = {
  { "GET", "/api/site", "", fruit_answer_row,
    "SELECT (SELECT value FROM settings WHERE key = 'name') AS name, "
    "(SELECT value FROM settings WHERE key = 'timezone') AS timezone, "
    "date ('now', 'localtime') AS today, '" FRUIT_VERSION "' AS version" },

  { "GET", "/api/yield", "date", fruit_answer_yield },
  { "GET", "/api/yield/blocks", "date", fruit_answer_yield_table, "SELECT * FROM yield_blocks" },
  { "GET", "/api/yield/rows", "date", fruit_answer_yield_table, "SELECT * FROM yield_rows" },
  { "GET", "/api/yield/kinds", "date", fruit_answer_yield_table, "SELECT * FROM yield_kinds" },
  { "GET", "/api/yield/trend", "date", fruit_answer_yield_table, "SELECT * FROM yield_trend" },
  { "GET", "/api/levels", "camera", fruit_answer_table,
    "SELECT * FROM level_list WHERE " MATCH (camera) " ORDER BY camera, date" },

  { "GET", "/api/passes", "camera block row date limit offset", fruit_answer_table,
    "SELECT * FROM pass_list WHERE (total > 0 OR row IS NOT NULL) AND "
    MATCH (camera) " AND " MATCH (block) " AND " MATCH (row) " AND " MATCH (date) PAGE },
  { "POST", "/api/passes/start", "camera! block row side", fruit_answer_start_pass },
  { "POST", "/api/passes/end", "camera! complete", fruit_answer_end_pass },
  { "GET", "/api/passes/*", "id!", fruit_answer_row, "SELECT * FROM pass_list WHERE id = :id" },
  { "PATCH", "/api/passes/*", "id! block row side fruit date complete discarded", fruit_answer_row,
    "UPDATE passes SET edited = 1, "
    SET (block) ", " SET (row) ", " SET (side) ", " SET (fruit) ", " SET (date) ", "
    SET (complete) ", " SET (discarded) " WHERE id = :id RETURNING id" },

  { "GET", "/api/blocks", "", fruit_answer_table, "SELECT * FROM block_list" },
  { "PATCH", "/api/blocks", "block! fruit rows hectares fruit_mass", fruit_answer_row,
    "INSERT INTO blocks VALUES (:block, nullif (:fruit, ''), nullif (:rows, ''), "
    "nullif (:hectares, ''), nullif (:fruit_mass, '')) ON CONFLICT DO UPDATE SET "
    SET (fruit) ", " SET (rows) ", " SET (hectares) ", " SET (fruit_mass) " RETURNING *" },

  { "GET", "/api/hand-counts", "", fruit_answer_table,
    "SELECT * FROM hand_counts ORDER BY date DESC, id DESC" },
  { "POST", "/api/hand-counts", "block row date counted! seen!", fruit_answer_row,
    "INSERT INTO hand_counts VALUES (NULL, ifnull (nullif (:date, ''), date ('now', 'localtime')), "
    "nullif (:block, ''), nullif (:row, ''), :counted, :seen) RETURNING *" },
  { "DELETE", "/api/hand-counts/*", "id!", fruit_answer_row,
    "DELETE FROM hand_counts WHERE id = :id RETURNING *" },

  { "GET", "/api/recordings", "camera limit offset", fruit_answer_table,
    "SELECT * FROM recording_list WHERE " MATCH (camera) " ORDER BY id DESC" PAGE },
  { "GET", "/api/recordings/of-pass/*", "id!", fruit_answer_table,
    "SELECT * FROM pass_recordings WHERE pass = :id ORDER BY id" },
  { "GET", "/api/recordings/*", "id!", answer_video, "SELECT path FROM recordings WHERE id = :id" },

  { "GET", "/api/cameras", "", fruit_answer_cameras },
  { "GET", "/api/picture", "camera! at", fruit_answer_picture },
  { "GET", "/api/stills", "", fruit_answer_stills },
  { "POST", "/api/stills", "camera!", fruit_answer_take_still },
  { "GET", "/api/stills/*", "", fruit_answer_still },

  { "GET", "/metrics", "", fruit_answer_metrics },
  { "GET", "/*", NULL, answer_page },
};
/* clang-format on */

gboolean
fruit_routes_prepare (sqlite3 *db, GError **error)
{
  g_autoptr (GBytes) views =
      g_resource_lookup_data (fruit_dashboard_get_resource (), RESOURCES "views.sql", 0, NULL);

  return fruit_sql_run_script (db, g_bytes_get_data (views, NULL), error);
}

static gboolean
is_table (const Route *route)
{
  return route->answer == fruit_answer_table || route->answer == fruit_answer_yield_table;
}

static gboolean
matches (const Route *route, const char *path, const char *name)
{
  const gsize length = strlen (route->path);

  if (route->path[length - 1] == '*')
    return (gsize) (name - path) == length - 1 && strncmp (path, route->path, length - 1) == 0;
  return g_str_has_prefix (path, route->path) &&
         (!path[length] || (is_table (route) && g_str_equal (path + length, ".csv")));
}

static gboolean
follow (const Route *route, FruitRequest *request, GHashTable *query, GError **error)
{
  request->sql = route->sql;
  request->wants_csv = is_table (route) && g_str_has_suffix (request->name, ".csv");
  if (route->parameters && ((g_str_has_prefix (route->parameters, "id!") &&
                             !fruit_request_add (request, "id", request->name, error)) ||
                            !fruit_request_read (request, query, route->parameters, error)))
    return FALSE;
  /* An export is whole. */
  if (!request->wants_csv && !fruit_request_get (request, "limit"))
    fruit_request_add (request, "limit", DEFAULT_LIMIT, NULL);
  return route->answer (request, error);
}

gboolean
fruit_routes_answer (FruitRequest *request, const char *path, GHashTable *query, GError **error)
{
  const char *method = soup_server_message_get_method (request->message);
  const char *slash = strrchr (path, '/');
  gboolean is_known = FALSE;

  request->name = slash ? slash + 1 : path;
  for (const Route *route = routes; route < routes + G_N_ELEMENTS (routes); route++) {
    if (!matches (route, path, request->name))
      continue;
    if (g_str_equal (route->method, method == SOUP_METHOD_HEAD ? "GET" : method))
      return follow (route, request, query, error);
    is_known = TRUE;
  }
  return is_known ? fruit_http_fail (error, METHOD_NOT_ALLOWED, "%s is not allowed here", method)
                  : fruit_http_fail (error, NOT_FOUND, "there is no such page");
}
