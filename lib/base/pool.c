#include "base/pool.h"

#include <sched.h>
#include <stdatomic.h>

/* Beyond this, the small maps deep in a network no longer divide evenly. */
#define MAX_DEFAULT_THREADS 4

/* The layers of one frame follow each other faster than a sleeping thread wakes, so a thread polls
 * this long before it sleeps. It yields between polls: a decoder that wants the core gets it. */
#define POLL_MICROSECONDS 150
#define LOCK_ATTEMPTS 200

typedef struct {
  GList link;
  FruitTaskFunc func;
  gpointer data;
  /* Unclaimed tasks. The caller takes from the front and workers from the back, so that the same
   * rows tend to stay in the same core's cache from layer to layer. */
  int front, back;
  atomic_int unfinished;
} Job;

static struct {
  GMutex mutex;
  GCond work_arrived, task_finished;
  GQueue jobs; /* those with unclaimed tasks */
  atomic_int n_jobs;
  int n_workers, n_sleeping_workers, n_sleeping_callers;
} pool;

/* The lock is held for nanoseconds, and GMutex sleeps at the first refusal. */
static void
lock (void)
{
  for (int i = 0; i < LOCK_ATTEMPTS; i++) {
    if (g_mutex_trylock (&pool.mutex))
      return;
  }
  g_mutex_lock (&pool.mutex);
}

static void
unlock (void)
{
  g_mutex_unlock (&pool.mutex);
}

static gboolean
poll_until (const atomic_int *counter, gboolean is_zero)
{
  const gint64 deadline = g_get_monotonic_time () + POLL_MICROSECONDS;

  while ((*counter == 0) != is_zero) {
    if (g_get_monotonic_time () > deadline)
      return FALSE;
    g_thread_yield ();
  }
  return TRUE;
}

/* Called, and returns, with the lock held. */
static void
run_task (Job *job, int task)
{
  if (job->front == job->back) {
    g_queue_unlink (&pool.jobs, &job->link);
    pool.n_jobs--;
  }
  unlock ();
  job->func (job->data, task);
  lock ();
  /* The job is on its caller's stack, and may be gone after this. */
  if (--job->unfinished == 0 && pool.n_sleeping_callers > 0)
    g_cond_broadcast (&pool.task_finished);
}

static gpointer
work (gpointer unused)
{
  lock ();
  for (;;) {
    Job *job = g_queue_peek_head (&pool.jobs);

    if (job) {
      run_task (job, --job->back);
      continue;
    }
    unlock ();
    const gboolean arrived = poll_until (&pool.n_jobs, FALSE);
    lock ();
    if (!arrived && pool.n_jobs == 0) {
      pool.n_sleeping_workers++;
      g_cond_wait (&pool.work_arrived, &pool.mutex);
      pool.n_sleeping_workers--;
    }
  }
  return NULL;
}

void
fruit_pool_run (int n_tasks, FruitTaskFunc func, gpointer data)
{
  Job job = {
    .link.data = &job, .func = func, .data = data, .back = n_tasks, .unfinished = n_tasks
  };

  if (n_tasks <= 1) {
    if (n_tasks == 1)
      func (data, 0);
    return;
  }

  lock ();
  for (; pool.n_workers < n_tasks - 1; pool.n_workers++)
    g_thread_unref (g_thread_new ("fruitdet-worker", work, NULL));
  g_queue_push_tail_link (&pool.jobs, &job.link);
  pool.n_jobs++;
  if (pool.n_sleeping_workers > 0)
    g_cond_broadcast (&pool.work_arrived);
  while (job.front < job.back)
    run_task (&job, job.front++);
  unlock ();

  if (poll_until (&job.unfinished, TRUE))
    return;
  lock ();
  pool.n_sleeping_callers++;
  while (job.unfinished > 0)
    g_cond_wait (&pool.task_finished, &pool.mutex);
  pool.n_sleeping_callers--;
  unlock ();
}

typedef struct {
  FruitTaskFunc func;
  gpointer data;
  atomic_int unclaimed, front, back;
} Share;

static void
take_share (gpointer data, int thread)
{
  Share *share = data;

  while (share->unclaimed-- > 0)
    share->func (share->data, thread % 2 == 0 ? share->front++ : --share->back);
}

void
fruit_pool_share (int threads, int n_tasks, FruitTaskFunc func, gpointer data)
{
  fruit_pool_run (MIN (threads, n_tasks), take_share, &(Share){ func, data, n_tasks, 0, n_tasks });
}

int
fruit_pool_choose_threads (int threads)
{
  cpu_set_t allowed;

  if (threads > 0)
    return threads;
  /* Unlike g_get_num_processors(), this respects taskset and a service's CPUAffinity. */
  if (sched_getaffinity (0, sizeof allowed, &allowed) != 0)
    return 1;
  return MIN (CPU_COUNT (&allowed), MAX_DEFAULT_THREADS);
}
