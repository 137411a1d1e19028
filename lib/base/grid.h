/* Finds the points near a place without looking at all of them. */
#pragma once

#include "base/box.h"

/* Zeroed memory is an empty grid. Its storage is reused from one build to the next. */
typedef struct {
  FruitPoint origin;
  float cells_per_pixel;
  int columns, rows;
  guint *starts;  /* per cell, into `members` */
  guint *members; /* indices of points, cell after cell */
  guint capacity;
} FruitGrid;

typedef struct {
  const FruitGrid *grid;
  int first_column, last_column, row, last_row;
  guint next, end;
} FruitGridWalk;

void fruit_grid_build (FruitGrid *self, const FruitPoint *points, guint n_points);
void fruit_grid_clear (FruitGrid *self);

/* Walks over every point within `reach` of `centre` along both axes, and some further ones. */
FruitGridWalk fruit_grid_walk (const FruitGrid *self, FruitPoint centre, float reach);

static inline gboolean
fruit_grid_next (FruitGridWalk *walk, guint *index)
{
  while (walk->next == walk->end) {
    if (walk->row > walk->last_row)
      return FALSE;

    const guint *starts = walk->grid->starts + (gsize) walk->row++ * walk->grid->columns;
    walk->next = starts[walk->first_column];
    walk->end = starts[walk->last_column + 1];
  }
  *index = walk->grid->members[walk->next++];
  return TRUE;
}
