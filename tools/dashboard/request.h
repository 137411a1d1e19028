/* One request to the dashboard: its checked parameters, and ways to answer it. */
#pragma once

#include <libsoup/soup.h>

#include "report/sql.h"

#define FRUIT_STATUS_TOO_MANY_REQUESTS 429
#define FRUIT_JSON_TYPE "application/json"

/* An error of this domain has an HTTP status as its code. */
#define FRUIT_HTTP_ERROR (g_quark_from_static_string ("fruit-http-error"))
#define fruit_http_fail(error, status, ...)                                                        \
  (g_set_error (error, FRUIT_HTTP_ERROR, SOUP_STATUS_##status, __VA_ARGS__), FALSE)

typedef struct {
  sqlite3 *db;
  const char *folder;       /* the database's */
  const GPtrArray *cameras; /* of FruitCamera */
  GHashTable *viewers;      /* from a video format to the chain that makes pictures of it */

  SoupServerMessage *message;
  const char *name; /* the path's last part */
  const char *sql;  /* the route's, or NULL */
  gboolean wants_csv;
  GHashTable *parameters;
} FruitRequest;

/* Takes parameters from the query and a JSON body. `accepted` names them, separated by blanks, with
 * ! after those that are needed. */
gboolean fruit_request_read (FruitRequest *self, GHashTable *query, const char *accepted,
                             GError **error);
gboolean fruit_request_add (FruitRequest *self, const char *name, const char *value,
                            GError **error);

/* NULL if it was not given, and empty if it was given as empty or null. */
const char *fruit_request_get (const FruitRequest *self, const char *name);

/* With each :name bound to its parameter. */
sqlite3_stmt *fruit_request_prepare (const FruitRequest *self, const char *sql, GError **error);

/* Takes the body. */
void fruit_request_respond (const FruitRequest *self, const char *type, GBytes *body);
void fruit_respond_with_error (SoupServerMessage *message, guint status, const char *cause);

/* A file of any size, or the part of it that is asked for. It must lie within `folder`. */
gboolean fruit_request_respond_with_file (const FruitRequest *self, const char *folder,
                                          const char *name, const char *type, GError **error);
