#include "count/shapes.h"

#include <string.h>

#include "base/error.h"
#include "base/numbers.h"

#define MAX_SHAPES FRUIT_MAX_ZONES

static float
cross (FruitPoint origin, FruitPoint a, FruitPoint b)
{
  return (a.x - origin.x) * (b.y - origin.y) - (a.y - origin.y) * (b.x - origin.x);
}

static gboolean
take_corners (FruitShape *shape, const char *text, const double *numbers, int n, GError **error)
{
  for (int i = 0; i < n; i++) {
    if (numbers[i] < 0 || numbers[i] > 1)
      return fruit_fail (error, SETTING,
                         "'%s' holds %g, but places are fractions of the frame (0 to 1)", text,
                         numbers[i]);
  }
  for (; shape->n_corners < n / 2; shape->n_corners++, numbers += 2)
    shape->corners[shape->n_corners] = (FruitPoint){ (float) numbers[0], (float) numbers[1] };
  return TRUE;
}

static gboolean
parse_area (FruitShape *shape, const char *text, GError **error)
{
  double numbers[2 * FRUIT_MAX_CORNERS];
  const int n = fruit_parse_numbers (text, numbers, G_N_ELEMENTS (numbers));
  float area = 0;
  FruitBox box;

  if (n == 4) {
    if (!fruit_box_parse (text, &box, error))
      return FALSE;
    for (; shape->n_corners < 4; shape->n_corners++) {
      const int i = shape->n_corners;

      shape->corners[i] =
          (FruitPoint){ box.x + (i == 1 || i == 2) * box.width, box.y + (i >= 2) * box.height };
    }
    return TRUE;
  }

  if (n < 6 || n % 2 != 0 || n > 2 * FRUIT_MAX_CORNERS)
    return fruit_fail (error, SETTING,
                       "'%s' must be x,y,width,height, or the x,y of 3 to %d corners", text,
                       FRUIT_MAX_CORNERS);
  if (!take_corners (shape, text, numbers, n, error))
    return FALSE;
  for (int i = 2; i < shape->n_corners; i++)
    area += fabsf (cross (shape->corners[0], shape->corners[i - 1], shape->corners[i]));
  return area > 1e-6f || fruit_fail (error, SETTING, "'%s' has no area", text);
}

static gboolean
parse_zone (FruitShape *shape, const GArray *earlier, char *text, GError **error)
{
  char *colon = strrchr (text, ':');

  if (!colon || colon == text || !g_utf8_validate (text, -1, NULL))
    return fruit_fail (error, SETTING, "'%s' must be a name, a colon and a shape", text);
  *colon = '\0';
  shape->name = g_quark_from_string (g_strchomp (text));
  for (guint i = 0; i < earlier->len; i++) {
    if (g_array_index (earlier, FruitShape, i).name == shape->name)
      return fruit_fail (error, SETTING, "'%s' names two zones", text);
  }
  return parse_area (shape, colon + 1, error);
}

static gboolean
parse_list (GArray *shapes, FruitShapeRole role, const char *text, GError **error)
{
  g_auto (GStrv) items = g_strsplit (text ? text : "", ";", -1);
  const guint first = shapes->len;

  for (char **item = items; *item; item++) {
    FruitShape shape = { role };

    if (!*g_strstrip (*item))
      continue;
    if (shapes->len - first == MAX_SHAPES)
      return fruit_fail (error, LIMIT, "'%s' is past the limit of %d shapes", *item, MAX_SHAPES);
    if (role == FRUIT_SHAPE_ZONE ? !parse_zone (&shape, shapes, *item, error)
                                 : !parse_area (&shape, *item, error))
      return FALSE;
    g_array_append_val (shapes, shape);
  }
  return TRUE;
}

static gboolean
parse_line (GArray *shapes, const char *text, FruitDirection direction, GError **error)
{
  static const FruitPoint headings[] = { { 0, 0 }, { -1, 0 }, { 1, 0 }, { 0, -1 }, { 0, 1 } };
  FruitShape line = { FRUIT_SHAPE_LINE };
  double numbers[4];

  if (!text || !*text)
    return TRUE;
  if (fruit_parse_numbers (text, numbers, 4) != 4)
    return fruit_fail (error, SETTING, "'%s' must be four numbers: x1,y1,x2,y2", text);
  if (!take_corners (&line, text, numbers, 4, error))
    return FALSE;

  const FruitPoint a = line.corners[0], b = line.corners[1];
  if (a.x == b.x && a.y == b.y)
    return fruit_fail (error, SETTING, "'%s' has no length", text);
  if (direction == FRUIT_DIRECTION_ANY)
    direction =
        fabsf (b.y - a.y) >= fabsf (b.x - a.x) ? FRUIT_DIRECTION_RIGHT : FRUIT_DIRECTION_DOWN;

  const float turn =
      cross (a, b, (FruitPoint){ a.x + headings[direction].x, a.y + headings[direction].y });
  if (fabsf (turn) < 1e-6f)
    return fruit_fail (error, SETTING,
                       "'%s' runs along the direction of counting, so nothing can cross it", text);
  line.corners[turn < 0] = a;
  line.corners[turn > 0] = b;
  g_array_append_val (shapes, line);
  return TRUE;
}

GBytes *
fruit_shapes_parse (const FruitCounterOptions *options, GError **error)
{
  g_autoptr (GArray) shapes = g_array_new (FALSE, FALSE, sizeof (FruitShape));

  if (!parse_list (shapes, FRUIT_SHAPE_ZONE, options->zones, error))
    g_prefix_error (error, "zones: ");
  else if (!parse_list (shapes, FRUIT_SHAPE_EXCLUDED, options->exclude, error))
    g_prefix_error (error, "exclude: ");
  else if (!parse_line (shapes, options->line, options->direction, error))
    g_prefix_error (error, "line: ");
  else
    return g_bytes_new (shapes->data, shapes->len * sizeof (FruitShape));
  return NULL;
}

gboolean
fruit_shape_contains (const FruitShape *self, FruitPoint point)
{
  gboolean inside = FALSE;

  for (int i = 0; i < self->n_corners; i++) {
    const FruitPoint a = self->corners[i], b = self->corners[(i + 1) % self->n_corners];

    if ((a.y > point.y) != (b.y > point.y) &&
        point.x < a.x + (b.x - a.x) * (point.y - a.y) / (b.y - a.y))
      inside = !inside;
  }
  return inside;
}

int
fruit_shape_side_of_line (const FruitShape *line, FruitPoint point)
{
  return cross (line->corners[0], line->corners[1], point) < 0 ? -1 : 1;
}

gboolean
fruit_shape_line_is_met (const FruitShape *line, FruitPoint from, FruitPoint to)
{
  return cross (from, to, line->corners[0]) * cross (from, to, line->corners[1]) <= 0;
}
