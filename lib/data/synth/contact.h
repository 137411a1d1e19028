/* Contact sheets, to judge cut-outs and scenes at a glance. */
#pragma once

#include "data/synth/composer.h"

/* The first few hundred fruit, and then of the foliage. */
GdkPixbuf *fruit_contact_sheet_of_cutouts (const FruitCutouts *cutouts);

/* The first scenes with their boxes: a column for each kind, and a row for each noise. */
GdkPixbuf *fruit_contact_sheet_of_scenes (FruitComposer *composer, guint n_scenes, GError **error);
