#include "detect/suppress.h"

#include "base/rank.h"

struct FruitSuppressor {
  FruitRanking ranking;
  FruitGrid grid;
  GArray *ranked;  /* of FruitCandidate */
  GArray *centres; /* of FruitPoint */
};

FruitSuppressor *
fruit_suppressor_new (void)
{
  FruitSuppressor *self = g_new0 (FruitSuppressor, 1);

  self->ranked = g_array_new (FALSE, FALSE, sizeof (FruitCandidate));
  self->centres = g_array_new (FALSE, FALSE, sizeof (FruitPoint));
  return self;
}

void
fruit_suppressor_free (FruitSuppressor *self)
{
  fruit_ranking_clear (&self->ranking);
  fruit_grid_clear (&self->grid);
  g_array_unref (self->ranked);
  g_array_unref (self->centres);
  g_free (self);
}

void
fruit_suppressor_run (FruitSuppressor *self, GArray *candidates, float iou_threshold)
{
  const guint n = candidates->len;

  if (n == 0)
    return;

  FruitCandidate *all = (FruitCandidate *) candidates->data;
  FruitCandidate *ranked = (FruitCandidate *) g_array_set_size (self->ranked, n)->data;
  FruitPoint *centres = (FruitPoint *) g_array_set_size (self->centres, n)->data;
  const guint *order = fruit_rank (&self->ranking, &all->confidence, sizeof *all, n);
  float longest_side = 0;
  guint n_kept = 0;

  for (guint i = 0; i < n; i++) {
    ranked[i] = all[order[i]];
    centres[i] = fruit_box_centre (&ranked[i].box);
    longest_side = MAX (longest_side, fruit_box_longer_side (&ranked[i].box));
  }
  fruit_grid_build (&self->grid, centres, n);

  /* The furthest that the centre of a box with so much overlap can be, in sides of this one. */
  const float spread = MAX (1 / MAX (iou_threshold, 1e-6f) - 1, 1) / 2;
  for (guint i = 0; i < n; i++) {
    if (ranked[i].confidence < 0)
      continue;

    const float side = fruit_box_longer_side (&ranked[i].box);
    FruitGridWalk walk =
        fruit_grid_walk (&self->grid, centres[i], MIN (side * spread, (side + longest_side) / 2));

    all[n_kept++] = ranked[i];
    for (guint other; fruit_grid_next (&walk, &other);) {
      if (other > i && ranked[other].confidence >= 0 &&
          fruit_box_iou (&ranked[i].box, &ranked[other].box) > iou_threshold)
        ranked[other].confidence = -1;
    }
  }
  g_array_set_size (candidates, n_kept);
}
