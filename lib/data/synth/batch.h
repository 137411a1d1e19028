/* Shares out jobs of uneven cost, which can fail, among the pool's threads. */
#pragma once

#include <glib.h>

typedef gboolean (*FruitJobFunc) (gpointer data, guint job, GError **error);

/* Starts jobs 0 to n_jobs - 1 in order, until one fails. The error is that of the first to do so.
 */
gboolean fruit_batch_run (guint n_jobs, int threads, FruitJobFunc func, gpointer data,
                          GError **error);
