/* The site's log, on standard error. */
#pragma once

#include <glib.h>

/* The text with each address cut down to its scheme and host. Cameras take passwords before the
 * host, in the path and in the query, so no more of an address is ever shown. */
char *fruit_hide_secrets (const char *text);

/* One line about a camera or, if `source` is NULL, about the site. */
void fruit_log (const char *source, const char *format, ...) G_GNUC_PRINTF (2, 3);
