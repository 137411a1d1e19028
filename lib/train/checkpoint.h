/* A run's whole state as a file, from which it goes on exactly as if it had not stopped. */
#pragma once

#include "train/history.h"
#include "train/learner.h"

gboolean fruit_checkpoint_save (const char *path, const FruitLearner *learner,
                                const FruitHistory *history, GError **error);

/* Fails if the run was another: only its limits of time and steps may differ. */
gboolean fruit_checkpoint_load (const char *path, FruitLearner *learner, FruitHistory *history,
                                GError **error);
