/* From passes to yield, by the rules of docs/dashboard.md. */
#pragma once

#include "dashboard/request.h"

/* Fills the tables behind the yield_* views of views.sql, for the season that ends on `date`. NULL
 * or empty means the day of the latest pass. */
gboolean fruit_yield_compute (sqlite3 *db, const char *date, GError **error);

/* Handlers: all of those views at once, and the route's query on them. */
gboolean fruit_answer_yield (FruitRequest *request, GError **error);
gboolean fruit_answer_yield_table (FruitRequest *request, GError **error);
