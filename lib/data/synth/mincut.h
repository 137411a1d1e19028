/* The minimum cut of a grid whose cells are linked to their eight neighbours, to a source and to a
 * sink. Solving again after the pulls have changed starts from the flow that is already there. */
#pragma once

#include <glib.h>

/* Directions `d` and `d + 4` are opposite. */
#define FRUIT_N_DIRECTIONS 8
extern const int fruit_directions[FRUIT_N_DIRECTIONS][2];

typedef struct FruitMinCut FruitMinCut;

FruitMinCut *fruit_min_cut_new (int width, int height);
void fruit_min_cut_free (FruitMinCut *self);

/* Sets the cost of parting a cell from a neighbour within the grid, before the first solving. */
void fruit_min_cut_link (FruitMinCut *self, int x, int y, int direction, int cost);

/* Adds to a cell's pull toward the source; a negative one is toward the sink. */
void fruit_min_cut_pull (FruitMinCut *self, int x, int y, int pull);

void fruit_min_cut_solve (FruitMinCut *self);

/* Of equally cheap cuts, this is the one with the fewest cells on the source's side. */
gboolean fruit_min_cut_is_source (const FruitMinCut *self, int x, int y);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitMinCut, fruit_min_cut_free)
