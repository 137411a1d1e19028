/* The engine that runs a plan on this CPU's kernels, and allocates nothing while it does. */
#pragma once

#include "engine/engine.h"

FruitEngine *fruit_tuned_engine_new (const FruitEngine *common, gboolean is_integer);
