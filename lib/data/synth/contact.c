#include "data/synth/contact.h"

#include "base/numbers.h"
#include "image/canvas.h"
#include "image/picture.h"

/* No fruit or leaf is of this colour, so whatever should have been cut away shows on it. */
#define PAPER 0x5a6490ff

#define CUTOUT_CELL 64
#define CUTOUT_COLUMNS 20
#define MAX_CUTOUTS 200
#define SCENE_CELL 324
#define GAP 4

static GdkPixbuf *
sheet_new (int columns, int n_cells, int cell)
{
  GdkPixbuf *sheet = gdk_pixbuf_new (GDK_COLORSPACE_RGB, FALSE, 8, columns * cell,
                                     fruit_divide_up (n_cells, columns) * cell);

  gdk_pixbuf_fill (sheet, PAPER);
  return sheet;
}

/* Returns where the picture lies. */
static FruitRect
put (GdkPixbuf *sheet, int index, int cell, GdkPixbuf *picture)
{
  const int columns = gdk_pixbuf_get_width (sheet) / cell;
  const double width = gdk_pixbuf_get_width (picture), height = gdk_pixbuf_get_height (picture);
  const double scale = (cell - GAP) / MAX (width, height);
  FruitRect place = { 0, 0, fruit_round_side (width * scale), fruit_round_side (height * scale) };

  place.x = index % columns * cell + (cell - place.width) / 2;
  place.y = index / columns * cell + (cell - place.height) / 2;
  gdk_pixbuf_composite (picture, sheet, place.x, place.y, place.width, place.height, place.x,
                        place.y, scale, scale, GDK_INTERP_BILINEAR, 255);
  return place;
}

GdkPixbuf *
fruit_contact_sheet_of_cutouts (const FruitCutouts *cutouts)
{
  const int n_fruit = (int) MIN (cutouts->fruit->len, MAX_CUTOUTS),
            n_foliage = (int) MIN (cutouts->foliage->len, MAX_CUTOUTS / 2);
  const int first_foliage = fruit_round_up (n_fruit, CUTOUT_COLUMNS);
  GdkPixbuf *sheet = sheet_new (CUTOUT_COLUMNS, first_foliage + n_foliage, CUTOUT_CELL);

  for (int i = 0; i < n_fruit; i++)
    put (sheet, i, CUTOUT_CELL, ((FruitCutout *) cutouts->fruit->pdata[i])->picture);
  for (int i = 0; i < n_foliage; i++)
    put (sheet, first_foliage + i, CUTOUT_CELL,
         ((FruitCutout *) cutouts->foliage->pdata[i])->picture);
  return sheet;
}

GdkPixbuf *
fruit_contact_sheet_of_scenes (FruitComposer *composer, guint n_scenes, GError **error)
{
  const int n_shown = (int) MIN (n_scenes, FRUIT_N_SCENE_KINDS * FRUIT_N_NOISES);
  g_autoptr (GdkPixbuf) sheet = sheet_new (FRUIT_N_SCENE_KINDS, n_shown, SCENE_CELL);
  g_autoptr (GArray) labels = g_array_new (FALSE, FALSE, sizeof (FruitLabel));
  const FruitFrame frame = fruit_picture_get_frame (sheet);

  for (int i = 0; i < n_shown; i++) {
    g_autoptr (GdkPixbuf) scene =
        fruit_composer_draw (composer, i * FRUIT_N_NOISES + i / FRUIT_N_SCENE_KINDS, labels, error);

    if (!scene)
      return NULL;

    const FruitRect place = put (sheet, i, SCENE_CELL, scene);
    for (guint k = 0; k < labels->len; k++) {
      const FruitLabel *label = &g_array_index (labels, FruitLabel, k);
      FruitBox box = fruit_box_scale (&label->box, place.width, place.height);

      box.x += place.x;
      box.y += place.y;
      fruit_canvas_outline (
          &frame, fruit_box_round (&box), 1,
          fruit_paint (&frame, (FruitColour){ 255, 255, label->hidden > 0 ? 0 : 255 }));
    }
  }
  return g_steal_pointer (&sheet);
}
