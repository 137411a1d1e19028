/* The engine that does exactly what the graph says, one operation at a time, on OpenBLAS. */
#pragma once

#include "engine/engine.h"

FruitEngine *fruit_portable_engine_new (const FruitEngine *common);

/* Sees each node's output, as [pixel][channel]. */
typedef void (*FruitNodeObserver) (int node, const float *values, gsize n_pixels, gpointer data);

void fruit_portable_engine_observe (FruitEngine *engine, FruitNodeObserver observer, gpointer data);
