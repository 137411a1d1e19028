#include "base/grid.h"

#include <math.h>
#include <string.h>

/* Cells are sized for one point each, which makes at most this many of them. */
#define MAX_CELLS(n_points) (3 * (gsize) (n_points) + 8)

static int
cell_along (const FruitGrid *self, float offset, int n_cells)
{
  const float cell = offset * self->cells_per_pixel;

  return cell > 0 ? (int) MIN (cell, n_cells - 1) : 0;
}

static int
cell_of (const FruitGrid *self, FruitPoint point)
{
  return cell_along (self, point.y - self->origin.y, self->rows) * self->columns +
         cell_along (self, point.x - self->origin.x, self->columns);
}

void
fruit_grid_build (FruitGrid *self, const FruitPoint *points, guint n_points)
{
  self->columns = self->rows = 0;
  if (n_points == 0)
    return;
  if (n_points > self->capacity) {
    self->capacity = 2 * n_points;
    self->starts = g_renew (guint, self->starts, MAX_CELLS (self->capacity));
    self->members = g_renew (guint, self->members, self->capacity);
  }

  FruitPoint low = points[0], high = points[0];
  for (guint i = 1; i < n_points; i++) {
    low = (FruitPoint){ MIN (low.x, points[i].x), MIN (low.y, points[i].y) };
    high = (FruitPoint){ MAX (high.x, points[i].x), MAX (high.y, points[i].y) };
  }
  const float width = high.x - low.x + 1, height = high.y - low.y + 1;
  const float side = MAX (sqrtf (width * height / n_points), MAX (width, height) / n_points);

  self->origin = low;
  self->cells_per_pixel = 1 / side;
  self->columns = (int) (width / side) + 1;
  self->rows = (int) (height / side) + 1;

  /* A counting sort, filled from the back so that each start ends up in place. */
  const gsize n_cells = (gsize) self->columns * self->rows;
  memset (self->starts, 0, (n_cells + 1) * sizeof (guint));
  for (guint i = 0; i < n_points; i++)
    self->starts[cell_of (self, points[i])]++;
  for (gsize cell = 1; cell <= n_cells; cell++)
    self->starts[cell] += self->starts[cell - 1];
  for (guint i = n_points; i-- > 0;)
    self->members[--self->starts[cell_of (self, points[i])]] = i;
}

void
fruit_grid_clear (FruitGrid *self)
{
  g_free (self->starts);
  g_free (self->members);
  *self = (FruitGrid){ 0 };
}

FruitGridWalk
fruit_grid_walk (const FruitGrid *self, FruitPoint centre, float reach)
{
  const float x = centre.x - self->origin.x, y = centre.y - self->origin.y;

  if (self->rows == 0)
    return (FruitGridWalk){ .grid = self, .last_row = -1 };
  return (FruitGridWalk){
    .grid = self,
    .first_column = cell_along (self, x - reach, self->columns),
    .last_column = cell_along (self, x + reach, self->columns),
    .row = cell_along (self, y - reach, self->rows),
    .last_row = cell_along (self, y + reach, self->rows),
  };
}
