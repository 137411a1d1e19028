#pragma once

#include <glib.h>

/* One field. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
void fruit_csv_append_text (GString *csv, const char *text);
