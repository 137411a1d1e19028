/* Boykov and Kolmogorov's method: a search tree grows from each terminal, flow is pushed along the
 * path where they touch, and the branches that this cuts off are grafted back on. */
#include "data/synth/mincut.h"

const int fruit_directions[FRUIT_N_DIRECTIONS][2] = { { 1, 0 },  { 1, 1 },   { 0, 1 },  { -1, 1 },
                                                      { -1, 0 }, { -1, -1 }, { 0, -1 }, { 1, -1 } };

enum {
  FREE,
  SOURCE,
  SINK
};

/* Besides a direction. */
enum {
  PARENT_TERMINAL = FRUIT_N_DIRECTIONS,
  PARENT_LOST
};

typedef struct Cell Cell;
struct Cell {
  int spare[FRUIT_N_DIRECTIONS]; /* what can still flow to each neighbour */
  int pull;              /* what can still flow from the source, or to the sink if negative */
  int depth, checked_at; /* steps to the terminal, and when that was known to be true */
  guint8 tree, parent;
  gboolean is_active;
  Cell *next_active;
};

struct FruitMinCut {
  Cell *cells; /* within a border that has no links, so that no step needs a check */
  int stride, n_cells;
  int steps[FRUIT_N_DIRECTIONS];
  Cell *first_active, *last_active;
  Cell **orphans;
  int n_orphans, time;
};

static inline int
opposite (int direction)
{
  return direction ^ FRUIT_N_DIRECTIONS / 2;
}

static inline Cell *
cell_at (const FruitMinCut *self, int x, int y)
{
  return &self->cells[(y + 1) * self->stride + x + 1];
}

FruitMinCut *
fruit_min_cut_new (int width, int height)
{
  FruitMinCut *self = g_new0 (FruitMinCut, 1);

  self->stride = width + 2;
  self->n_cells = self->stride * (height + 2);
  self->cells = g_new0 (Cell, self->n_cells);
  self->orphans = g_new (Cell *, self->n_cells);
  for (int d = 0; d < FRUIT_N_DIRECTIONS; d++)
    self->steps[d] = fruit_directions[d][1] * self->stride + fruit_directions[d][0];
  return self;
}

void
fruit_min_cut_free (FruitMinCut *self)
{
  g_free (self->cells);
  g_free (self->orphans);
  g_free (self);
}

void
fruit_min_cut_link (FruitMinCut *self, int x, int y, int direction, int cost)
{
  Cell *cell = cell_at (self, x, y);

  cell->spare[direction] = cell[self->steps[direction]].spare[opposite (direction)] = cost;
}

void
fruit_min_cut_pull (FruitMinCut *self, int x, int y, int pull)
{
  cell_at (self, x, y)->pull += pull;
}

gboolean
fruit_min_cut_is_source (const FruitMinCut *self, int x, int y)
{
  return cell_at (self, x, y)->tree == SOURCE;
}

/* The link that carries flow when a cell of `tree` is the parent of its neighbour. */
static inline int *
link_to_child (const FruitMinCut *self, Cell *cell, int direction, int tree)
{
  return tree == SOURCE ? &cell->spare[direction]
                        : &cell[self->steps[direction]].spare[opposite (direction)];
}

static inline int *
link_to_parent (const FruitMinCut *self, Cell *cell, int direction, int tree)
{
  return link_to_child (self, cell, direction, SOURCE + SINK - tree);
}

static void
activate (FruitMinCut *self, Cell *cell)
{
  if (cell->is_active)
    return;
  cell->is_active = TRUE;
  cell->next_active = NULL;
  *(self->first_active ? &self->last_active->next_active : &self->first_active) = cell;
  self->last_active = cell;
}

static void
orphan (FruitMinCut *self, Cell *cell)
{
  cell->parent = PARENT_LOST;
  self->orphans[self->n_orphans++] = cell;
}

/* Takes in a cell's free neighbours, until one is of the other tree: its direction, or -1. */
static int
grow (FruitMinCut *self, Cell *cell)
{
  const int tree = cell->tree;

  for (int d = 0; d < FRUIT_N_DIRECTIONS; d++) {
    Cell *other = cell + self->steps[d];

    if (!*link_to_child (self, cell, d, tree))
      continue;
    if (other->tree == FREE)
      activate (self, other);
    else if (other->tree != tree)
      return d;
    else if (other->checked_at > cell->checked_at || other->depth <= cell->depth + 1)
      continue;
    other->tree = tree;
    other->parent = opposite (d);
    other->depth = cell->depth + 1;
    other->checked_at = cell->checked_at;
  }
  return -1;
}

static int
find_bottleneck (const FruitMinCut *self, Cell *cell, int flow)
{
  const int tree = cell->tree;

  for (; cell->parent != PARENT_TERMINAL; cell += self->steps[cell->parent])
    flow = MIN (flow, *link_to_parent (self, cell, cell->parent, tree));
  return MIN (flow, ABS (cell->pull));
}

static void
push_along_branch (FruitMinCut *self, Cell *cell, int flow)
{
  const int tree = cell->tree;

  for (int d; (d = cell->parent) != PARENT_TERMINAL; cell += self->steps[d]) {
    *link_to_child (self, cell, d, tree) += flow;
    if ((*link_to_parent (self, cell, d, tree) -= flow) == 0)
      orphan (self, cell);
  }
  cell->pull += tree == SOURCE ? -flow : flow;
  if (cell->pull == 0)
    orphan (self, cell);
}

static void
augment (FruitMinCut *self, Cell *cell, int direction)
{
  Cell *other = cell + self->steps[direction];
  int *bridge = link_to_child (self, cell, direction, cell->tree);
  const int flow = find_bottleneck (self, other, find_bottleneck (self, cell, *bridge));

  *bridge -= flow;
  *link_to_parent (self, cell, direction, cell->tree) += flow;
  push_along_branch (self, cell, flow);
  push_along_branch (self, other, flow);
}

/* The steps from a cell to its terminal, or G_MAXINT if it hangs from an orphan. */
static int
measure_depth (const FruitMinCut *self, Cell *cell)
{
  const Cell *above = cell;
  int depth = 0;

  for (; above->checked_at != self->time && above->parent < PARENT_TERMINAL; depth++)
    above += self->steps[above->parent];
  if (above->parent == PARENT_LOST)
    return G_MAXINT;

  depth += above->depth;
  for (int left = depth; cell != above; cell += self->steps[cell->parent]) {
    cell->checked_at = self->time;
    cell->depth = left--;
  }
  return depth;
}

/* Gives an orphan the nearest parent that it can have, or else sets it free. */
static void
adopt (FruitMinCut *self, Cell *cell)
{
  const int tree = cell->tree;
  int least = G_MAXINT, parent = PARENT_LOST;

  for (int d = 0; d < FRUIT_N_DIRECTIONS; d++) {
    Cell *other = cell + self->steps[d];
    const int depth = other->tree == tree && *link_to_parent (self, cell, d, tree)
                          ? measure_depth (self, other)
                          : G_MAXINT;

    if (depth < least) {
      least = depth;
      parent = d;
    }
  }
  if (parent != PARENT_LOST) {
    cell->parent = parent;
    cell->depth = least + 1;
    cell->checked_at = self->time;
    return;
  }

  cell->tree = FREE;
  for (int d = 0; d < FRUIT_N_DIRECTIONS; d++) {
    Cell *other = cell + self->steps[d];

    if (other->tree != tree)
      continue;
    if (*link_to_parent (self, cell, d, tree))
      activate (self, other);
    if (other->parent == opposite (d))
      orphan (self, other);
  }
}

/* Hands each cell's pull on to a neighbour, as far as their link allows. That changes no cut's cost
 * against another's, and leaves a few large pulls for the trees in place of many small ones. */
static void
sweep (FruitMinCut *self, int direction)
{
  const int step = self->steps[direction];

  for (Cell *cell = self->cells; cell + step < self->cells + self->n_cells; cell++) {
    int *forth = &cell->spare[direction], *back = &cell[step].spare[opposite (direction)];
    const int flow = CLAMP (cell->pull, -*back, *forth);

    *forth -= flow;
    *back += flow;
    cell->pull -= flow;
    cell[step].pull += flow;
  }
}

static void
plant_trees (FruitMinCut *self)
{
  self->time = 0;
  for (Cell *cell = self->cells; cell < self->cells + self->n_cells; cell++) {
    cell->tree = (cell->pull > 0) * SOURCE + (cell->pull < 0) * SINK;
    cell->parent = PARENT_TERMINAL;
    cell->depth = cell->checked_at = 0;
    if (cell->tree != FREE)
      activate (self, cell);
  }
}

void
fruit_min_cut_solve (FruitMinCut *self)
{
  for (int d = 0; d < FRUIT_N_DIRECTIONS / 2; d++)
    sweep (self, d);
  plant_trees (self);
  while (self->first_active) {
    Cell *cell = self->first_active;
    const int direction = cell->tree == FREE ? -1 : grow (self, cell);

    if (direction < 0) {
      cell->is_active = FALSE;
      self->first_active = cell->next_active;
      continue;
    }
    self->time++;
    augment (self, cell, direction);
    while (self->n_orphans > 0)
      adopt (self, self->orphans[--self->n_orphans]);
  }
}
