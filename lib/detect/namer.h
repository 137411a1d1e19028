/* The label rule. Finding a fruit is much surer than naming it, and growers know what they grow. */
#pragma once

#include "detect/view.h"

typedef struct FruitNamer FruitNamer;

/* `classes` and `still` are the detector's options. */
FruitNamer *fruit_namer_new (const FruitModel *model, const char *classes, gboolean still,
                             GError **error);
void fruit_namer_free (FruitNamer *self);

/* Labels the objects, which stand in the order of the view's candidates. */
void fruit_namer_run (FruitNamer *self, const FruitView *view, FruitObject *objects,
                      guint n_objects);

/* Makes the namer give every fruit its likeliest class, as scoring needs. */
void fruit_namer_trust_model (FruitNamer *self);
