/* The one pool of worker threads that every stream in the process shares. */
#pragma once

#include <glib.h>

typedef void (*FruitTaskFunc) (gpointer data, int task);

/* Runs tasks 0 to n_tasks - 1 and returns when all are done. The caller works too, and takes
 * whatever no worker has started, so a busy pool delays nobody. */
void fruit_pool_run (int n_tasks, FruitTaskFunc func, gpointer data);

/* The same for any number of tasks, on so many threads, which take them from either end. */
void fruit_pool_share (int threads, int n_tasks, FruitTaskFunc func, gpointer data);

/* Resolves a `threads` option, where 0 asks for a default that suits the machine. */
int fruit_pool_choose_threads (int threads);
