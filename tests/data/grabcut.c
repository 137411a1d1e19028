#include "data/synth/grabcut.h"
#include "data/synth/mincut.h"
#include "support/support.h"

#define MAX_SIDE 9
#define MAX_NODES (MAX_SIDE * MAX_SIDE + 2)

typedef struct {
  int n_nodes; /* the last two are the source and the sink */
  int capacities[MAX_NODES][MAX_NODES];
} Network;

/* Breadth first. A node that cannot be reached has no parent: -1. */
static void
search (const Network *self, int *parents)
{
  int queue[MAX_NODES] = { self->n_nodes - 2 }, length = 1;

  for (int i = 0; i < self->n_nodes; i++)
    parents[i] = i == queue[0] ? i : -1;
  for (int i = 0; i < length; i++) {
    for (int to = 0; to < self->n_nodes; to++) {
      if (parents[to] < 0 && self->capacities[queue[i]][to] > 0) {
        parents[to] = queue[i];
        queue[length++] = to;
      }
    }
  }
}

/* Edmonds and Karp's method. The source's side is what has a parent at the end. */
static void
cut_plainly (Network self, int *parents)
{
  const int source = self.n_nodes - 2, sink = source + 1;

  for (search (&self, parents); parents[sink] >= 0; search (&self, parents)) {
    int flow = G_MAXINT;

    for (int node = sink; node != source; node = parents[node])
      flow = MIN (flow, self.capacities[parents[node]][node]);
    for (int node = sink; node != source; node = parents[node]) {
      self.capacities[parents[node]][node] -= flow;
      self.capacities[node][parents[node]] += flow;
    }
  }
}

static void
test_cut_equals_plain_reference (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (int round = 0; round < 300; round++) {
    const int width = g_rand_int_range (random, 1, MAX_SIDE + 1),
              height = g_rand_int_range (random, 1, MAX_SIDE + 1), n = width * height;
    /* Small costs make ties, and weak pulls make long paths. */
    const int max_cost = round % 2 ? 3 : 200, max_pull = max_cost * (1 + round % 7);
    g_autoptr (FruitMinCut) grid = fruit_min_cut_new (width, height);
    Network network = { n + 2 };
    int parents[MAX_NODES] = { 0 };

    for (int i = 0; i < n * FRUIT_N_DIRECTIONS / 2; i++) {
      const int cell = i % n, direction = i / n, cost = g_rand_int_range (random, 0, max_cost);
      const int x = cell % width + fruit_directions[direction][0],
                y = cell / width + fruit_directions[direction][1];

      if (x < 0 || x >= width || y >= height)
        continue;
      fruit_min_cut_link (grid, cell % width, cell / width, direction, cost);
      network.capacities[cell][y * width + x] = network.capacities[y * width + x][cell] = cost;
    }
    for (int solving = 0; solving < 3; solving++) {
      for (int cell = 0; cell < n; cell++) {
        const int pull =
            g_rand_int_range (random, -max_pull, max_pull + 1) * g_rand_boolean (random);

        fruit_min_cut_pull (grid, cell % width, cell / width, pull);
        *(pull > 0 ? &network.capacities[n][cell] : &network.capacities[cell][n + 1]) += ABS (pull);
      }
      fruit_min_cut_solve (grid);
      cut_plainly (network, parents);
      for (int cell = 0; cell < n; cell++)
        g_assert_cmpint (fruit_min_cut_is_source (grid, cell % width, cell / width), ==,
                         parents[cell] >= 0);
    }
  }
}

#define SIDE 64

static gboolean
is_in_disc (int i, int x, int y)
{
  return (i % SIDE - x) * (i % SIDE - x) + (i / SIDE - y) * (i / SIDE - y) < 100;
}

static void
test_strokes_overrule_colour (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GdkPixbuf) picture = gdk_pixbuf_new (GDK_COLORSPACE_RGB, FALSE, 8, SIDE, SIDE);
  g_autofree guint8 *marks =
      fruit_grabcut_mark_rectangle (SIDE, SIDE, (FruitRect){ 6, 16, 52, 32 });
  guint8 *pixels = gdk_pixbuf_get_pixels (picture);

  for (int i = 0; i < 3 * SIDE * SIDE; i++) {
    const gboolean is_red = is_in_disc (i / 3, 20, 32) || is_in_disc (i / 3, 44, 32);

    pixels[i] = g_rand_int_range (random, 40, 80) + (i % 3 == !is_red) * 120;
  }
  fruit_grabcut (picture, marks, NULL);
  for (int i = 0; i < SIDE * SIDE; i++)
    g_assert_cmpint (marks[i] & FRUIT_MARK_OBJECT, ==,
                     is_in_disc (i, 20, 32) || is_in_disc (i, 44, 32));

  for (int y = 24; y < 40; y++) {
    memset (marks + y * SIDE + 18, FRUIT_MARK_OBJECT, 4);
    memset (marks + y * SIDE + 40, FRUIT_MARK_BACKGROUND, 8);
  }
  fruit_grabcut (picture, marks, NULL);
  for (int i = 0; i < SIDE * SIDE; i++)
    g_assert_cmpint (marks[i] & FRUIT_MARK_OBJECT, ==, is_in_disc (i, 20, 32));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/grabcut/cut-equals-plain-reference", test_cut_equals_plain_reference);
  g_test_add_func ("/grabcut/strokes-overrule-colour", test_strokes_overrule_colour);
  return g_test_run ();
}
