#include "site/service.h"

#include <glib-unix.h>

#define POLL_MILLISECONDS 250

static gboolean
raise_flag (gpointer flag)
{
  *(gboolean *) flag = TRUE;
  return G_SOURCE_CONTINUE;
}

gboolean
fruit_service_run (GSourceFunc goes_on, gpointer data)
{
  gboolean is_signalled = FALSE, is_due = FALSE;
  const guint sources[] = {
    g_unix_signal_add (SIGINT, raise_flag, &is_signalled),
    g_unix_signal_add (SIGTERM, raise_flag, &is_signalled),
    g_timeout_add (POLL_MILLISECONDS, raise_flag, &is_due),
  };

  while (!is_signalled && (!is_due || !goes_on || goes_on (data))) {
    is_due = FALSE;
    g_main_context_iteration (NULL, TRUE);
  }
  for (guint i = 0; i < G_N_ELEMENTS (sources); i++)
    g_source_remove (sources[i]);
  return is_signalled;
}
