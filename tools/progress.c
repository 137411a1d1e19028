#include "progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

#define BAR "##############################"
#define BAR_WIDTH ((int) sizeof BAR - 1)
#define REDRAW_MICROSECONDS 100000
#define CLEAR_LINE "\r\033[K"

static GMutex mutex;
static gint64 last_drawn; /* 0 while hidden */

void
fruit_progress_show (const char *what, double share)
{
  const gint64 now = g_get_monotonic_time ();

  share = CLAMP (share, 0, 1);
  g_mutex_lock (&mutex);
  if (now - last_drawn >= REDRAW_MICROSECONDS && isatty (STDERR_FILENO)) {
    g_autofree char *name = g_filename_display_basename (what);

    fprintf (stderr, CLEAR_LINE "[%-*.*s] %3.0f%% %.40s", BAR_WIDTH, (int) (share * BAR_WIDTH), BAR,
             100 * share, name);
    last_drawn = now;
  }
  g_mutex_unlock (&mutex);
}

void
fruit_progress_hide (void)
{
  g_mutex_lock (&mutex);
  if (last_drawn)
    fputs (CLEAR_LINE, stderr);
  last_drawn = 0;
  g_mutex_unlock (&mutex);
}
