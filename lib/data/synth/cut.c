#include "data/synth/cut.h"

#include "base/numbers.h"
#include "data/synth/grabcut.h"
#include "data/synth/mask.h"
#include "image/picture.h"

/* Shares of a box's size, on each side of it: what is looked at, and what may be the object. */
#define MARGIN 0.3f
#define REACH 0.06f

/* Two pixels on either side of an outline are an edge if a channel differs by this much, plus this
 * share of its value. */
#define EDGE_STEP 5
#define EDGE_SHARE 0.1f

#define STROKE_RADIUS 1.5f
#define TRIES_PER_LEAF 5
#define MAX_SKY 0.1f
#define MAX_RED 0.02f

/* Radii are in units of the ellipse that fills the box. */
typedef struct {
  int side;                           /* the box is cut at no larger a size, for speed */
  float smoothness;                   /* GrabCut's own shrinks a small fruit to nothing */
  float core;                         /* the radius that is surely the object */
  float guess;                        /* the radius that is at first taken for it */
  float leaning;                      /* how much that is held to, against the colours */
  float min_fill, max_fill, min_span; /* of the box's area, and of each of its sides */
  float min_edge;                     /* the share of the outline that must be an edge */
} Recipe;

static const Recipe labelled = { 72, 8, 0.25f, 0.97f, 9, 0.5f, 0.9f, 0.78f, 0.6f },
                    marked = { 128, 12, 0.15f, 0.72f, 3, 0.05f, 1, 0.1f, 0.3f },
                    leaf = { 48, 4, 0.2f, 0.75f, 2.5f, 0.18f, 0.6f, 0.3f, 0.72f };

/* A box and its margin, at the size that is cut. */
typedef struct {
  FruitRect part; /* of the photo */
  GdkPixbuf *picture;
  FruitBox box;
  FruitMask mask;
  FruitRect extent;
  int area;
} Patch;

static void
patch_clear (Patch *self)
{
  g_object_unref (self->picture);
  g_free (self->mask.pixels);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Patch, patch_clear)

static FruitBox
grow (const FruitBox *box, float share)
{
  return fruit_box_around (fruit_box_centre (box), box->width * (1 + 2 * share),
                           box->height * (1 + 2 * share));
}

static GdkPixbuf *
shrink (GdkPixbuf *photo, FruitRect part, float scale)
{
  return fruit_picture_shrink (photo, part, fruit_round_side (part.width * MIN (scale, 1)),
                               fruit_round_side (part.height * MIN (scale, 1)));
}

static FruitPoint
to_patch (const Patch *self, FruitPoint point)
{
  return (FruitPoint){ (point.x - self->part.x) * self->mask.width / self->part.width,
                       (point.y - self->part.y) * self->mask.height / self->part.height };
}

static Patch
patch_new (GdkPixbuf *photo, const FruitBox *box, const Recipe *recipe)
{
  const FruitBox grown = grow (box, MARGIN),
                 part = fruit_box_clip (&grown, gdk_pixbuf_get_width (photo),
                                        gdk_pixbuf_get_height (photo));
  Patch self = { fruit_box_round (&part) };

  self.picture = shrink (photo, self.part, recipe->side / fruit_box_longer_side (box));
  self.mask.width = gdk_pixbuf_get_width (self.picture);
  self.mask.height = gdk_pixbuf_get_height (self.picture);
  self.mask.pixels = g_malloc0_n (self.mask.width, self.mask.height);

  const FruitPoint first = to_patch (&self, (FruitPoint){ box->x, box->y }),
                   last =
                       to_patch (&self, (FruitPoint){ box->x + box->width, box->y + box->height });
  self.box = (FruitBox){ first.x, first.y, last.x - first.x, last.y - first.y };
  return self;
}

static float
distance_to_segment (FruitPoint point, FruitPoint from, FruitPoint to)
{
  const float dx = to.x - from.x, dy = to.y - from.y, x = point.x - from.x, y = point.y - from.y;
  const float along = (x * dx + y * dy) / MAX (dx * dx + dy * dy, 1);

  return hypotf (x - CLAMP (along, 0, 1) * dx, y - CLAMP (along, 0, 1) * dy);
}

static FruitMark
choose_mark (const Patch *self, FruitPoint point, float radius, const Recipe *recipe,
             const GArray *strokes)
{
  const FruitBox reach = grow (&self->box, REACH);
  float core = recipe->core;

  for (guint i = 0; strokes && i < strokes->len; i++) {
    const FruitStroke *stroke = &g_array_index (strokes, FruitStroke, i);

    if (distance_to_segment (point, to_patch (self, stroke->from), to_patch (self, stroke->to)) <=
        STROKE_RADIUS)
      return stroke->is_object ? FRUIT_MARK_OBJECT : FRUIT_MARK_BACKGROUND;
    core = stroke->is_object ? 0 : core;
  }
  if (point.x < reach.x || point.x > reach.x + reach.width || point.y < reach.y ||
      point.y > reach.y + reach.height)
    return FRUIT_MARK_BACKGROUND;
  return (radius < core ? 0 : FRUIT_MARK_GUESSED) |
         (radius < recipe->guess ? FRUIT_MARK_OBJECT : 0);
}

/* The share of edges among the neighbours of which `n_inside` are in the mask: 1 for its outline.
 * Each pair is compared a step further apart, since edges are never sharp. */
static float
measure_edges (const Patch *self, int n_inside)
{
  const FruitFrame frame = fruit_picture_get_frame (self->picture);
  const guint8 *mask = self->mask.pixels;
  int n_pairs = 0, n_edges = 0;

  for (int axis = 0; axis < 2; axis++) {
    const int step = axis ? frame.strides[0] : 3;

    for (int y = 1; y < frame.height - 2; y++) {
      for (int x = 1; x < frame.width - 2; x++) {
        if (mask[y * frame.width + x] + mask[(y + axis) * frame.width + x + !axis] != n_inside)
          continue;

        const guint8 *a = frame.planes[0] + y * frame.strides[0] + 3 * x - step, *b = a + 3 * step;
        gboolean is_edge = FALSE;
        for (int c = 0; c < 3; c++)
          is_edge |= ABS (a[c] - b[c]) > EDGE_STEP + EDGE_SHARE * MAX (a[c], b[c]);
        n_edges += is_edge;
        n_pairs++;
      }
    }
  }
  return (float) n_edges / MAX (n_pairs, 1);
}

/* Whether the cut is good. */
static gboolean
cut (Patch *self, const Recipe *recipe, const GArray *strokes)
{
  const int width = self->mask.width, n_pixels = width * self->mask.height;
  const FruitPoint centre = fruit_box_centre (&self->box);
  g_autofree float *leaning = g_new (float, n_pixels);

  for (int i = 0; i < n_pixels; i++) {
    const int x = i % width, y = i / width;
    const FruitPoint point = { x + 0.5f, y + 0.5f };
    const float radius = 2 * sqrtf (fruit_square ((point.x - centre.x) / self->box.width) +
                                    fruit_square ((point.y - centre.y) / self->box.height));

    self->mask.pixels[i] = choose_mark (self, point, radius, recipe, strokes);
    leaning[i] = recipe->leaning * (recipe->guess - radius);
  }
  fruit_grabcut (self->picture, self->mask.pixels,
                 &(FruitGrabCutOptions){ recipe->smoothness, leaning });
  for (int i = 0; i < n_pixels; i++)
    self->mask.pixels[i] &= FRUIT_MARK_OBJECT;
  fruit_mask_tidy (self->mask);
  self->area = fruit_mask_measure (self->mask, 1, 1, &self->extent);

  const float fill = self->area / fruit_box_area (&self->box);
  return fill >= recipe->min_fill && fill <= recipe->max_fill &&
         self->extent.width >= recipe->min_span * self->box.width &&
         self->extent.height >= recipe->min_span * self->box.height &&
         measure_edges (self, 1) >= recipe->min_edge;
}

static float
interpolate (const guint8 *pixels, int width, int height, float x, float y)
{
  x = CLAMP (x, 0, width - 1);
  y = CLAMP (y, 0, height - 1);

  const int left = (int) x, top = (int) y, right = MIN (left + 1, width - 1);
  const guint8 *above = pixels + top * width, *below = pixels + MIN (top + 1, height - 1) * width;
  const float upper = above[left] + (x - left) * (above[right] - above[left]),
              lower = below[left] + (x - left) * (below[right] - below[left]);

  return upper + (y - top) * (lower - upper);
}

/* Alpha fades out within the outline, so that none of the old background comes along as a halo. */
static FruitCutout *
lift (const Patch *self, GdkPixbuf *photo, const FruitBox *box, int class)
{
  const FruitFrame whole = fruit_picture_get_frame (photo);
  g_autoptr (GdkPixbuf) colours =
      shrink (photo, self->part, FRUIT_MAX_CUTOUT_SIDE / fruit_box_longer_side (box));
  g_autoptr (GdkPixbuf) picture = gdk_pixbuf_add_alpha (colours, FALSE, 0, 0, 0);
  g_autofree guint8 *blurred = fruit_mask_blur (self->mask);
  const FruitFrame frame = fruit_picture_get_frame (picture);

  for (int y = 0; y < frame.height; y++) {
    for (int x = 0; x < frame.width; x++) {
      const float inside = interpolate (blurred, self->mask.width, self->mask.height,
                                        (x + 0.5f) * self->mask.width / frame.width - 0.5f,
                                        (y + 0.5f) * self->mask.height / frame.height - 0.5f);

      frame.planes[0][y * frame.strides[0] + 4 * x + 3] =
          (guint8) CLAMP (2.2f * (inside - 120), 0, 255);
    }
  }

  FruitCutout *cutout = fruit_cutout_new (picture, class);
  if (cutout)
    cutout->light = fruit_light_around (&whole, box);
  return cutout;
}

FruitCutout *
fruit_cut_labelled (GdkPixbuf *photo, const FruitBox *box, int class)
{
  g_auto (Patch) patch = patch_new (photo, box, &labelled);
  FruitCutout *cutout = cut (&patch, &labelled, NULL) ? lift (&patch, photo, box, class) : NULL;

  if (cutout) {
    const float outline_area = patch.extent.width * patch.extent.height;

    cutout->slack = MAX (sqrtf (fruit_box_area (&patch.box) / outline_area), 1);
    cutout->clarity =
        measure_edges (&patch, 1) - measure_edges (&patch, 2) + patch.area / outline_area;
  }
  return cutout;
}

FruitCutout *
fruit_cut_marked (GdkPixbuf *photo, const FruitBox *box, const GArray *strokes, int class)
{
  g_auto (Patch) patch = patch_new (photo, box, &marked);

  return cut (&patch, &marked, strokes) ? lift (&patch, photo, box, class) : NULL;
}

static gboolean
is_free (GdkPixbuf *photo, const FruitBox *place, const GArray *boxes)
{
  for (guint i = 0; i < boxes->len; i++) {
    if (fruit_box_iou (place, &g_array_index (boxes, FruitBox, i)) > 0)
      return FALSE;
  }
  return place->x >= 0 && place->y >= 0 &&
         place->x + place->width <= gdk_pixbuf_get_width (photo) &&
         place->y + place->height <= gdk_pixbuf_get_height (photo);
}

static FruitLight
measure_middle (GdkPixbuf *photo, const FruitBox *box)
{
  const FruitFrame frame = fruit_picture_get_frame (photo);
  const FruitBox middle = grow (box, -0.44f);

  return fruit_light_around (&frame, &middle);
}

/* Sky is blue or white, and a gap between leaves is darker than what is around it. */
static gboolean
may_be_foliage (GdkPixbuf *photo, const FruitBox *place)
{
  const FruitFrame frame = fruit_picture_get_frame (photo);
  const FruitLight middle = measure_middle (photo, place),
                   around = fruit_light_around (&frame, place);
  const float red = middle.channels[0], green = middle.channels[1], blue = middle.channels[2];

  return blue < MIN (180, green + 25) && red < 1.25f * green &&
         green > MIN (0.85f * around.channels[1], 60);
}

/* Neither sky nor the red of a ripe fruit has come along with it. */
static gboolean
is_all_foliage (const Patch *self)
{
  const FruitFrame frame = fruit_picture_get_frame (self->picture);
  int n_sky = 0, n_red = 0;

  for (int y = 0; y < frame.height; y++) {
    for (int x = 0; x < frame.width; x++) {
      const guint8 *pixel = frame.planes[0] + y * frame.strides[0] + 3 * x;
      const guint8 is_inside = self->mask.pixels[y * frame.width + x];

      n_sky += is_inside && pixel[2] > 220;
      n_red += is_inside && pixel[0] > 1.3f * pixel[1] + 10;
    }
  }
  return n_sky < MAX_SKY * self->area && n_red < MAX_RED * self->area;
}

/* A brown patch is soil unless it is as slender as a branch. And not every fruit is labelled: one
 * is round, or at least plump and of its neighbour's colour. */
static gboolean
has_foliage_shape (const Patch *self, GdkPixbuf *photo, const FruitBox *place,
                   const FruitBox *fruit)
{
  const FruitLight colour = measure_middle (photo, place);
  const float roundness =
      self->area / (G_PI_4 * fruit_square (MAX (self->extent.width, self->extent.height)));

  if (colour.channels[0] > colour.channels[1])
    return roundness < 0.35f;
  return roundness <
         (fruit_light_compare (colour, measure_middle (photo, fruit)) < 0.6f ? 0.6f : 0.8f);
}

void
fruit_cut_foliage (GdkPixbuf *photo, const GArray *boxes, guint n, GRand *random,
                   GPtrArray *foliage)
{
  for (guint n_places = 0, n_cuts = 0, n_kept = 0;
       n_kept < n && n_cuts < n * TRIES_PER_LEAF && n_places < 8 * n * TRIES_PER_LEAF; n_places++) {
    const FruitBox *fruit =
        &g_array_index (boxes, FruitBox, g_rand_int_range (random, 0, (int) boxes->len));
    const float size = MAX (sqrtf (fruit_box_area (fruit)), 20) * fruit_random (random, 0.9f, 1.8f);
    const float stretch = expf (fruit_random (random, -0.4f, 0.4f));
    FruitPoint centre = fruit_box_centre (fruit);

    centre.x += size * fruit_random (random, -3, 3);
    centre.y += size * fruit_random (random, -3, 3);

    const FruitBox place = fruit_box_around (centre, size * stretch, size / stretch);
    if (!is_free (photo, &place, boxes) || !may_be_foliage (photo, &place))
      continue;

    g_auto (Patch) patch = patch_new (photo, &place, &leaf);
    FruitCutout *cutout = cut (&patch, &leaf, NULL) && is_all_foliage (&patch) &&
                                  has_foliage_shape (&patch, photo, &place, fruit)
                              ? lift (&patch, photo, &place, FRUIT_FOLIAGE)
                              : NULL;
    n_cuts++;
    n_kept += cutout != NULL;
    if (cutout)
      g_ptr_array_add (foliage, cutout);
  }
}
