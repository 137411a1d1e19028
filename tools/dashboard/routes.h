/* The JSON API and the page (docs/dashboard.md). */
#pragma once

#include "dashboard/request.h"

/* Gives a new connection what the routes need. */
gboolean fruit_routes_prepare (sqlite3 *db, GError **error);

gboolean fruit_routes_answer (FruitRequest *request, const char *path, GHashTable *query,
                              GError **error);
