#include "data/synth/batch.h"

#include <stdatomic.h>

#include "base/pool.h"

typedef struct {
  FruitJobFunc func;
  gpointer data;
  atomic_uint next, end; /* the latter comes down to a job that fails */
  GError *error;
} Batch;

static void
work (gpointer data, int task)
{
  static GMutex mutex;
  Batch *self = data;

  for (guint job; (job = self->next++) < self->end;) {
    g_autoptr (GError) error = NULL;

    if (self->func (self->data, job, &error))
      continue;
    g_mutex_lock (&mutex);
    if (job < self->end) {
      self->end = job;
      g_clear_error (&self->error);
      self->error = g_steal_pointer (&error);
    }
    g_mutex_unlock (&mutex);
  }
}

gboolean
fruit_batch_run (guint n_jobs, int threads, FruitJobFunc func, gpointer data, GError **error)
{
  Batch self = { func, data, 0, n_jobs };

  fruit_pool_run (fruit_pool_choose_threads (threads), work, &self);
  if (self.error)
    g_propagate_error (error, self.error);
  return self.end == n_jobs;
}
