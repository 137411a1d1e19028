#include "eval/plot.h"

#include <math.h>
#include <pango/pangocairo.h>

#define LEFT 80
#define TOP 60
#define SIDE 520
#define LEGEND_WIDTH 280
#define LINE_HEIGHT 26
#define MAX_LINES (SIDE / LINE_HEIGHT)
#define MAX_TICKS 6

/* Okabe and Ito's, which stay apart for the colour-blind. */
static const double colours[][3] = {
  { 0.1, 0.1, 0.1 },   { 0.84, 0.37, 0 }, { 0, 0.45, 0.7 },     { 0, 0.62, 0.45 },
  { 0.8, 0.47, 0.65 }, { 0.9, 0.62, 0 },  { 0.34, 0.71, 0.91 },
};

/* `align` is 0 for text that starts at x, and 1 for text that ends there. */
static void G_GNUC_PRINTF (5, 6)
    write_text (cairo_t *cairo, double x, double y, double align, const char *format, ...)
{
  g_autoptr (PangoLayout) layout = pango_cairo_create_layout (cairo);
  g_autoptr (PangoFontDescription) font = pango_font_description_from_string ("Sans 15px");
  va_list arguments;
  int width, height;

  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  pango_layout_set_font_description (layout, font);
  pango_layout_set_text (layout, text, -1);
  pango_layout_get_pixel_size (layout, &width, &height);
  cairo_set_source_rgb (cairo, 0.15, 0.15, 0.15);
  cairo_move_to (cairo, x - align * width, y - height / 2.0);
  pango_cairo_show_layout (cairo, layout);
  cairo_new_path (cairo);
}

/* A round step, of which an axis up to `highest` has a handful. */
static double
choose_tick (double highest)
{
  const double least = highest / MAX_TICKS, power = pow (10, floor (log10 (least)));

  return power * (least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void
draw_axes (cairo_t *cairo, const FruitChart *chart)
{
  const double ticks[2] = { choose_tick (chart->highest.x), choose_tick (chart->highest.y) };

  cairo_set_line_width (cairo, 1);
  for (int i = 0; i <= 2 * MAX_TICKS + 1; i++) {
    const int is_y = i % 2, count = i / 2;
    const double value = count * ticks[is_y];
    const double along = round (SIDE * value / (is_y ? chart->highest.y : chart->highest.x));

    if (along > SIDE)
      continue;
    cairo_set_source_rgb (cairo, 0.85, 0.85, 0.85);
    cairo_move_to (cairo, LEFT + 0.5 + (is_y ? 0 : along), TOP + SIDE + 0.5 - (is_y ? along : 0));
    cairo_rel_line_to (cairo, is_y ? SIDE : 0, is_y ? 0 : -SIDE);
    cairo_stroke (cairo);
    if (is_y)
      write_text (cairo, LEFT - 8, TOP + SIDE - along, 1, "%g", value);
    else
      write_text (cairo, LEFT + along, TOP + SIDE + 16, 0.5, "%g", value);
  }
  write_text (cairo, LEFT + SIDE / 2.0, TOP + SIDE + 44, 0.5, "%s", chart->x_title);
  write_text (cairo, LEFT - 36, TOP - 30, 0, "%s", chart->y_title);
}

static void
draw_line (cairo_t *cairo, const FruitChart *chart, int index)
{
  const FruitChartLine *line = &chart->lines[index];
  const double *colour = colours[index % G_N_ELEMENTS (colours)];
  const double legend_x = LEFT + SIDE + 24, legend_y = TOP + 10 + index * LINE_HEIGHT;

  for (const FruitPoint *point = line->points; point < line->points + line->n_points; point++)
    cairo_line_to (cairo, LEFT + SIDE * point->x / chart->highest.x,
                   TOP + SIDE * (1 - MIN (point->y / chart->highest.y, 1)));
  if (line->n_points == 1)
    cairo_rel_line_to (cairo, 0, 0); /* so that a lone point shows */
  if (line->name) {
    cairo_move_to (cairo, legend_x, legend_y);
    cairo_rel_line_to (cairo, 24, 0);
  }
  cairo_set_source_rgb (cairo, colour[0], colour[1], colour[2]);
  cairo_set_line_width (cairo, index == 0 ? 3.5 : 2);
  cairo_stroke (cairo);
  if (line->name)
    write_text (cairo, legend_x + 32, legend_y, 0, "%s", line->name);
}

static cairo_status_t
append_bytes (void *png, const unsigned char *data, unsigned int length)
{
  g_byte_array_append (png, data, length);
  return CAIRO_STATUS_SUCCESS;
}

GBytes *
fruit_plot_chart (const FruitChart *chart)
{
  cairo_surface_t *surface =
      cairo_image_surface_create (CAIRO_FORMAT_RGB24, LEFT + SIDE + LEGEND_WIDTH, TOP + SIDE + 70);
  cairo_t *cairo = cairo_create (surface);
  GByteArray *png = g_byte_array_new ();

  cairo_set_source_rgb (cairo, 1, 1, 1);
  cairo_paint (cairo);
  draw_axes (cairo, chart);
  cairo_set_line_cap (cairo, CAIRO_LINE_CAP_ROUND);
  cairo_set_line_join (cairo, CAIRO_LINE_JOIN_ROUND);
  for (int i = chart->n_lines - 1; i >= 0; i--)
    draw_line (cairo, chart, i);
  cairo_destroy (cairo);
  cairo_surface_write_to_png_stream (surface, append_bytes, png);
  cairo_surface_destroy (surface);
  return g_byte_array_free_to_bytes (png);
}

GBytes *
fruit_plot_precision_recall (const FruitEvaluation *evaluation)
{
  FruitPoint points[MAX_LINES][FRUIT_RECALL_POINTS];
  FruitChartLine lines[MAX_LINES];
  const FruitChart chart = { "Recall, %",
                             "Precision at IoU 0.5, %",
                             { 100, 100 },
                             lines,
                             MIN (evaluation->n_series, MAX_LINES) };
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);

  for (int i = 0; i < chart.n_lines; i++) {
    const FruitSeries *series = &evaluation->series[i];
    const double *precision = series->score.curves[FRUIT_IOU_50].precision;
    guint n = 0;

    for (; n < FRUIT_RECALL_POINTS && precision[n] > 0; n++)
      points[i][n] = (FruitPoint){ (float) n, (float) (100 * precision[n]) };
    g_ptr_array_add (names, g_strdup_printf ("%s: AP %.1f", series->name, series->score.ap50));
    lines[i] = (FruitChartLine){ names->pdata[i], points[i], n };
  }
  return fruit_plot_chart (&chart);
}
