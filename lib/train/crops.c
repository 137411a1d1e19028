#include "train/crops.h"

#include "train/chance.h"
#include "train/paint.h"

/* A fruit cut by the crop keeps its label from this share of its area, and these pixels a side. */
#define MIN_VISIBLE 0.3f
#define MIN_SIDE 2

static void
place_labels (const FruitPhoto *photo, const FruitWarp *warp, FruitRect part, GArray *targets)
{
  const FruitBox frame = { part.x, part.y, part.width, part.height };

  for (guint i = 0; i < photo->labels->len; i++) {
    const FruitLabel *label = &g_array_index (photo->labels, FruitLabel, i);
    const FruitBox source = fruit_photo_place (photo, label),
                   whole = fruit_warp_box (warp, &source);
    const FruitTarget target = { fruit_box_intersect (&whole, &frame), label->class };

    if (fruit_box_area (&target.box) > MIN_VISIBLE * fruit_box_area (&whole) &&
        MIN (target.box.width, target.box.height) > MIN_SIDE)
      g_array_append_val (targets, target);
  }
}

/* Within the photo if the view fits, and otherwise with the photo within the view. */
static float
draw_focus (GRand *random, int photo_side, int part_side, float scale)
{
  return photo_side / 2.0f +
         fruit_random (random, -0.5, 0.5) * fabsf (photo_side - part_side / fabsf (scale));
}

static void
paint_part (FruitEasel *easel, FruitRect part, const FruitFeed *feed, const FruitRecipe *recipe,
            GRand *random, GArray *targets)
{
  const FruitPhoto *photo = fruit_feed_draw (feed, random);
  const int width = gdk_pixbuf_get_width (photo->picture),
            height = gdk_pixbuf_get_height (photo->picture);
  float zoom = fruit_chance_factor (random, recipe->zoom_out, recipe->zoom_in, 1);

  /* A photo on its own is not shrunk to a stamp amid padding. */
  if (part.width == easel->side)
    zoom = MAX (zoom, MIN (0.8f * easel->side / MAX (width, height), (float) recipe->zoom_in));

  FruitWarp warp = fruit_warp_draw (recipe, random, (FruitPoint){ zoom, zoom });
  warp.middle = (FruitPoint){ part.x + part.width / 2.0f, part.y + part.height / 2.0f };
  warp.focus.x = draw_focus (random, width, part.width, warp.scale.x);
  warp.focus.y = draw_focus (random, height, part.height, warp.scale.y);
  fruit_easel_paint (easel, part, photo->picture, &warp, recipe, random);
  place_labels (photo, &warp, part, targets);
}

void
fruit_crops_draw (const FruitFeed *feed, const FruitRecipe *recipe, GRand *random,
                  FruitBackprop *backprop, int image, GArray *targets)
{
  const int side = recipe->side;
  const gboolean is_mosaic = fruit_chance_of (random, recipe->mosaic);
  const int x = is_mosaic ? g_rand_int_range (random, side / 4, 3 * side / 4) : side;
  const int y = is_mosaic ? g_rand_int_range (random, side / 4, 3 * side / 4) : side;
  const FruitRect parts[] = {
    { 0, 0, x, y }, { x, 0, side - x, y }, { 0, y, x, side - y }, { x, y, side - x, side - y }
  };
  g_auto (FruitEasel) easel = fruit_easel_new (side);

  g_array_set_size (targets, 0);
  for (int i = 0; i < (is_mosaic ? 4 : 1); i++)
    paint_part (&easel, parts[i], feed, recipe, random, targets);
  fruit_easel_deliver (&easel, backprop, image, recipe, random);
}
