#include "report/annotate.h"

#include "count/shapes.h"
#include "image/canvas.h"

/* In lines of text, and box outlines, that would fill the frame's shorter side. */
#define TAG_LINES 54
#define HEADLINE_LINES 22
#define OUTLINES 400
#define MIN_TAG_HEIGHT 13
#define MIN_HEADLINE_HEIGHT 16

#define MAX_DETAIL_LINES 12

/* Among more fruit than this, names would hide it, so only those of other kinds than the commonest
 * are written. */
#define CROWD 60

/* None is a colour of leaves or of ripe fruit, and all carry black text. */
static const FruitColour counted_colour = { 255, 224, 0 }, tentative_colour = { 255, 255, 255 };
static const FruitColour shape_colours[] = {
  [FRUIT_SHAPE_LINE] = { 255, 80, 255 },
  [FRUIT_SHAPE_ZONE] = { 0, 220, 255 },
  [FRUIT_SHAPE_EXCLUDED] = { 170, 170, 170 },
};
static const FruitColour black = { 0, 0, 0 }, warning_colour = { 255, 140, 60 };

struct FruitAnnotator {
  FruitFont *tags, *headlines;
  GString *text;
  guint last_count; /* for skipped frames, when there is no counter */

  /* While drawing: */
  const FruitFrame *frame;
  int thickness, panel_bottom;
};

FruitAnnotator *
fruit_annotator_new (void)
{
  FruitAnnotator *self = g_new0 (FruitAnnotator, 1);

  self->text = g_string_new (NULL);
  return self;
}

void
fruit_annotator_free (FruitAnnotator *self)
{
  g_clear_pointer (&self->tags, fruit_font_free);
  g_clear_pointer (&self->headlines, fruit_font_free);
  g_string_free (self->text, TRUE);
  g_free (self);
}

static void
ensure_font (FruitFont **font, int height)
{
  if (*font && fruit_font_get_height (*font) == height)
    return;
  g_clear_pointer (font, fruit_font_free);
  *font = fruit_font_new (height);
}

static void
draw_shape (const FruitAnnotator *self, const FruitShape *shape)
{
  const FruitFrame *frame = self->frame;
  const FruitPaint paint = fruit_paint (frame, shape_colours[shape->role]);
  const int n = shape->n_corners;
  FruitPoint corners[FRUIT_MAX_CORNERS] = { 0 }, lowest = { 0, 0 };

  for (int i = 0; i < n; i++) {
    corners[i] =
        (FruitPoint){ shape->corners[i].x * frame->width, shape->corners[i].y * frame->height };
    if (corners[i].y > lowest.y || (corners[i].y == lowest.y && corners[i].x < lowest.x))
      lowest = corners[i];
  }
  for (int i = n == 2; i < n; i++)
    fruit_canvas_line (frame, corners[i], corners[(i + 1) % n], self->thickness, paint);
  /* At the bottom, since the counts take the top corner. */
  if (shape->role != FRUIT_SHAPE_LINE)
    fruit_canvas_tag (frame, self->tags, shape->name ? g_quark_to_string (shape->name) : "excluded",
                      (int) lowest.x, (int) lowest.y - fruit_font_get_height (self->tags),
                      fruit_paint (frame, black), paint);
}

static GQuark
commonest_label (const FruitCounts *counts)
{
  const FruitTally *commonest = counts->labels;

  for (guint i = 1; i < counts->n_labels; i++)
    commonest = counts->labels[i].count > commonest->count ? &counts->labels[i] : commonest;
  return commonest->name;
}

static const char *
tag_text (FruitAnnotator *self, const FruitObject *object, const FruitStyle *style, GQuark usual)
{
  const gboolean is_named = style->labels && object->label && object->label != usual;
  char id[16];

  g_string_assign (self->text, is_named ? g_quark_to_string (object->label) : "");
  if (style->ids && object->track) {
    g_snprintf (id, sizeof id, " %u", object->track);
    g_string_append (self->text, id + (self->text->len == 0));
  }
  return self->text->str;
}

static void
draw_objects (FruitAnnotator *self, const FruitAnnotation *annotation, const FruitStyle *style)
{
  const FruitFrame *frame = self->frame;
  const FruitDetections *detections = annotation->detections;
  const FruitPaint ink = fruit_paint (frame, black);
  const FruitPaint paints[] = { fruit_paint (frame, tentative_colour),
                                fruit_paint (frame, counted_colour) };

  const GQuark usual = annotation->counts && annotation->counts->count > CROWD
                           ? commonest_label (annotation->counts)
                           : 0;

  /* The best go last, and so on top. */
  for (guint i = detections->n_objects; i-- > 0;) {
    const FruitObject *object = &detections->objects[i];

    if (!fruit_detections_show (detections, object))
      continue;

    const gboolean is_counted =
        !detections->tracked || (annotation->counts ? object->counted : object->track != 0);
    const FruitBox box = fruit_box_scale (&object->box, (float) frame->width / detections->width,
                                          (float) frame->height / detections->height);
    const FruitRect rect = fruit_box_round (&box);
    const char *text = tag_text (self, object, style, usual);
    const int above = rect.y - fruit_font_get_height (self->tags);

    fruit_canvas_outline (frame, rect, is_counted ? self->thickness : (self->thickness + 1) / 2,
                          paints[is_counted]);
    if (*text && (object->track || !detections->tracked))
      fruit_canvas_tag (frame, self->tags, text, rect.x, above >= 0 ? above : rect.y + rect.height,
                        ink, paints[is_counted]);
  }
}

static void G_GNUC_PRINTF (4, 5) add_panel_line (FruitAnnotator *self, FruitFont *font,
                                                 FruitColour colour, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_string_vprintf (self->text, format, arguments);
  va_end (arguments);
  fruit_canvas_tag (self->frame, font, self->text->str, 0, self->panel_bottom,
                    fruit_paint (self->frame, black), fruit_paint (self->frame, colour));
  self->panel_bottom += fruit_font_get_height (font);
}

static void
draw_tallies (FruitAnnotator *self, const FruitCounts *counts, const FruitTally *tallies, guint n,
              FruitColour colour)
{
  for (guint i = 0; i < MIN (n, MAX_DETAIL_LINES); i++) {
    const guint number = counts->known ? tallies[i].total : tallies[i].count;

    if (number > 0)
      add_panel_line (self, self->tags, colour, "%s: %u", g_quark_to_string (tallies[i].name),
                      number);
  }
}

static void
draw_counts (FruitAnnotator *self, const FruitDetections *detections, const FruitCounts *counts)
{
  if (detections->inferred) {
    self->last_count = 0;
    for (guint i = 0; i < detections->n_objects; i++)
      self->last_count += fruit_detections_show (detections, &detections->objects[i]);
  }

  if (counts && counts->known)
    add_panel_line (self, self->headlines, counted_colour, "%s %u%s",
                    counts->kind == FRUIT_MODE_MOVING ? "Total" : "Level", counts->total,
                    counts->complete ? "" : " (incomplete)");
  else if (counts && counts->kind == FRUIT_MODE_FIXED)
    add_panel_line (self, self->headlines, counted_colour, "Level unknown");
  add_panel_line (self, self->headlines, tentative_colour, "In view %u%s",
                  counts ? counts->count : self->last_count, detections->truncated ? "+" : "");
  if (!counts)
    return;
  if (counts->mass > 0)
    add_panel_line (self, self->tags, counted_colour, "Yield %.1f kg", counts->mass);
  draw_tallies (self, counts, counts->labels, counts->n_labels, tentative_colour);
  draw_tallies (self, counts, counts->zones, counts->n_zones, shape_colours[FRUIT_SHAPE_ZONE]);
}

void
fruit_annotator_draw (FruitAnnotator *self, const FruitFrame *frame,
                      const FruitAnnotation *annotation, const FruitStyle *style)
{
  const int side = MIN (frame->width, frame->height);
  gsize size = 0;
  const FruitShape *shapes =
      annotation->shapes ? g_bytes_get_data (annotation->shapes, &size) : NULL;

  ensure_font (&self->tags, MAX (side / TAG_LINES, MIN_TAG_HEIGHT));
  ensure_font (&self->headlines, MAX (side / HEADLINE_LINES, MIN_HEADLINE_HEIGHT));
  self->frame = frame;
  self->thickness = style->line_width ? style->line_width : MAX (side / OUTLINES, 2);
  self->panel_bottom = 0;

  if (!annotation->is_misplaced) {
    for (gsize i = 0; i < size / sizeof *shapes; i++)
      draw_shape (self, &shapes[i]);
    draw_objects (self, annotation, style);
  }
  if (style->counts)
    draw_counts (self, annotation->detections, annotation->counts);
  if (annotation->is_misplaced)
    add_panel_line (self, self->tags, warning_colour,
                    "No boxes: cropped or turned after detection");
}
