/* The count database. Its tables, and how a record is filed in them, are in schema.sql. */
#pragma once

#include "report/sql.h"

/* What may be said of a block. A fruit that seems heavier was weighed in grams. */
#define FRUIT_MAX_ROWS 100000
#define FRUIT_MIN_HECTARES 0.001
#define FRUIT_MAX_HECTARES 100000
#define FRUIT_MIN_KILOGRAMS 0.0001
#define FRUIT_MAX_KILOGRAMS 15

sqlite3 *fruit_store_open (const char *path, gboolean creates, GError **error);
