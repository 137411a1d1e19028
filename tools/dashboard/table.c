#include "dashboard/table.h"

#include <string.h>

#include "base/json.h"
#include "report/csv.h"

#define DECIMALS 4

/* Without it, Excel reads the file in a local code page. */
#define BYTE_ORDER_MARK "\ufeff"

static void
append_name (GString *text, sqlite3_stmt *row, int column)
{
  const char *name = sqlite3_column_name (row, column);

  g_string_append_len (text, name, (gssize) strcspn (name, ":"));
}

static void
append_value (GString *text, sqlite3_stmt *row, int column, gboolean is_csv)
{
  const char *name = sqlite3_column_name (row, column);
  const int type = sqlite3_column_type (row, column);

  if (type == SQLITE_NULL)
    g_string_append (text, is_csv ? "" : "null");
  else if (g_str_has_suffix (name, ":flag"))
    g_string_append (text, sqlite3_column_int (row, column) ? "true" : "false");
  else if (type != SQLITE_TEXT)
    fruit_json_append_number (text, sqlite3_column_double (row, column),
                              type == SQLITE_FLOAT ? DECIMALS : 0);
  else if (is_csv)
    fruit_csv_append_text (text, fruit_sql_text (row, column));
  else if (g_str_has_suffix (name, ":json"))
    g_string_append (text, fruit_sql_text (row, column));
  else
    fruit_json_append_string (text, fruit_sql_text (row, column));
}

static void
append_json_row (GString *json, sqlite3_stmt *row)
{
  for (int i = 0; i < sqlite3_column_count (row); i++) {
    append_name (g_string_append (json, i ? ",\"" : "{\""), row, i);
    append_value (g_string_append (json, "\":"), row, i, FALSE);
  }
  g_string_append_c (json, '}');
}

static void
append_csv_row (GString *csv, sqlite3_stmt *row)
{
  for (int i = 0; i < sqlite3_column_count (row); i++)
    append_value (g_string_append (csv, i ? "," : ""), row, i, TRUE);
  g_string_append (csv, "\r\n");
}

static gboolean
append_rows (GString *text, sqlite3_stmt *rows, void (*append) (GString *, sqlite3_stmt *),
             const char *separator, GError **error)
{
  GError *failure = NULL;

  for (guint n = 0; fruit_sql_step (rows, &failure); n++)
    append (g_string_append (text, n ? separator : ""), rows);
  if (failure)
    g_propagate_error (error, failure);
  return failure == NULL;
}

gboolean
fruit_table_append_json (const FruitRequest *request, const char *sql, GString *json,
                         GError **error)
{
  g_autoptr (sqlite3_stmt) rows = fruit_request_prepare (request, sql, error);

  if (!rows || !append_rows (g_string_append_c (json, '['), rows, append_json_row, ",", error))
    return FALSE;
  g_string_append_c (json, ']');
  return TRUE;
}

static gboolean
append_csv (const FruitRequest *request, GString *csv, GError **error)
{
  g_autoptr (sqlite3_stmt) rows = fruit_request_prepare (request, request->sql, error);

  for (int i = 0; rows && i < sqlite3_column_count (rows); i++)
    append_name (g_string_append (csv, i ? "," : BYTE_ORDER_MARK), rows, i);
  return rows && append_rows (g_string_append (csv, "\r\n"), rows, append_csv_row, "", error);
}

gboolean
fruit_answer_table (FruitRequest *request, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);

  if (request->wants_csv ? !append_csv (request, text, error)
                         : !fruit_table_append_json (request, request->sql, text, error))
    return FALSE;
  fruit_request_respond (request, request->wants_csv ? "text/csv; charset=utf-8" : FRUIT_JSON_TYPE,
                         g_string_free_to_bytes (g_steal_pointer (&text)));
  return TRUE;
}

gboolean
fruit_answer_row (FruitRequest *request, GError **error)
{
  g_autoptr (sqlite3_stmt) rows = fruit_request_prepare (request, request->sql, error);
  g_autoptr (GString) json = g_string_new (NULL);

  /* A change is committed only by the step after its row. */
  if (!rows || !append_rows (json, rows, append_json_row, "", error))
    return FALSE;
  if (json->len == 0)
    return fruit_http_fail (error, NOT_FOUND, "there is none of that number");
  fruit_request_respond (request, FRUIT_JSON_TYPE,
                         g_string_free_to_bytes (g_steal_pointer (&json)));
  return TRUE;
}
