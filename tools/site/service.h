#pragma once

#include <glib.h>

/* Runs the default main context until SIGINT or SIGTERM, or until `goes_on`, which may be
 * NULL, is FALSE. Returns whether a signal ended it. A second one ends the process. */
gboolean fruit_service_run (GSourceFunc goes_on, gpointer data);
