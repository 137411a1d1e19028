/* The count database. Its tables, and how a record is filed in them, are in schema.sql. */
#pragma once

#include "report/sql.h"

sqlite3 *fruit_store_open (const char *path, gboolean creates, GError **error);
