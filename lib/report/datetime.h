/* Times in microseconds since 1970, as text. Local time is the process's time zone. */
#pragma once

#include <glib.h>

/* As 2026-09-14T07:30:00.000Z. */
char *fruit_time_format_utc (gint64 time);

/* `format` is as for g_date_time_format(). */
char *fruit_time_format_local (gint64 time, const char *format);

/* Reads year-month-day with an optional time and zone. A bare date takes the time of day that
 * `*time` has. `what` names the value in errors. */
gboolean fruit_time_parse (const char *text, const char *what, gint64 *time, GError **error);

/* Refuses all but names such as Europe/Rome. */
gboolean fruit_time_check_zone (const char *name, GError **error);

/* For the whole process, before it starts threads. NULL leaves the system's. */
void fruit_time_set_zone (const char *name);
