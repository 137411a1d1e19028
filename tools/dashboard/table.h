/* The rows of a query as JSON or CSV. A column named "x:flag" is a boolean x, and "x:json" holds
 * JSON. */
#pragma once

#include "dashboard/request.h"

/* An array of objects. */
gboolean fruit_table_append_json (const FruitRequest *request, const char *sql, GString *json,
                                  GError **error);

/* Handlers that answer with all rows of the route's query, or with its only row. */
gboolean fruit_answer_table (FruitRequest *request, GError **error);
gboolean fruit_answer_row (FruitRequest *request, GError **error);
