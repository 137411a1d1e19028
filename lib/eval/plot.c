#include "eval/plot.h"

#include <errno.h>
#include <pango/pangocairo.h>

#define LEFT 80
#define TOP 60
#define SIDE 520
#define LEGEND_WIDTH 280
#define LINE_HEIGHT 26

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

static void
draw_axes (cairo_t *cairo)
{
  cairo_set_line_width (cairo, 1);
  for (int percent = 0; percent <= 100; percent += 20) {
    const double along = SIDE * percent / 100.0 + 0.5;

    cairo_set_source_rgb (cairo, 0.85, 0.85, 0.85);
    cairo_move_to (cairo, LEFT + along, TOP);
    cairo_rel_line_to (cairo, 0, SIDE);
    cairo_move_to (cairo, LEFT, TOP + along);
    cairo_rel_line_to (cairo, SIDE, 0);
    cairo_stroke (cairo);
    write_text (cairo, LEFT + along, TOP + SIDE + 16, 0.5, "%d", percent);
    write_text (cairo, LEFT - 8, TOP + along, 1, "%d", 100 - percent);
  }
  write_text (cairo, LEFT + SIDE / 2.0, TOP + SIDE + 44, 0.5, "Recall, %%");
  write_text (cairo, LEFT - 36, TOP - 30, 0, "Precision at IoU 0.5, %%");
}

static void
draw_series (cairo_t *cairo, const FruitPlotSeries *series, int index)
{
  const double *colour = colours[index % G_N_ELEMENTS (colours)];
  const double *precision = series->score->curves[FRUIT_IOU_50].precision;
  const double legend_x = LEFT + SIDE + 24, legend_y = TOP + 10 + index * LINE_HEIGHT;

  for (int point = 0; point < FRUIT_RECALL_POINTS && precision[point] > 0; point++)
    cairo_line_to (cairo, LEFT + SIDE * point / 100.0, TOP + SIDE * (1 - precision[point]));
  cairo_move_to (cairo, legend_x, legend_y);
  cairo_rel_line_to (cairo, 24, 0);
  cairo_set_source_rgb (cairo, colour[0], colour[1], colour[2]);
  cairo_set_line_width (cairo, index == 0 ? 3.5 : 2);
  cairo_stroke (cairo);
  write_text (cairo, legend_x + 32, legend_y, 0, "%s: AP %.1f", series->name, series->score->ap50);
}

gboolean
fruit_plot_precision_recall (const FruitPlotSeries *series, int n_series, const char *path,
                             GError **error)
{
  cairo_surface_t *surface =
      cairo_image_surface_create (CAIRO_FORMAT_RGB24, LEFT + SIDE + LEGEND_WIDTH, TOP + SIDE + 70);
  cairo_t *cairo = cairo_create (surface);

  cairo_set_source_rgb (cairo, 1, 1, 1);
  cairo_paint (cairo);
  draw_axes (cairo);
  for (int i = MIN (n_series, SIDE / LINE_HEIGHT) - 1; i >= 0; i--)
    draw_series (cairo, &series[i], i);
  cairo_destroy (cairo);

  const gboolean is_written = cairo_surface_write_to_png (surface, path) == CAIRO_STATUS_SUCCESS;
  if (!is_written)
    g_set_error (error, G_FILE_ERROR, g_file_error_from_errno (errno), "%s: %s", path,
                 g_strerror (errno));
  cairo_surface_destroy (surface);
  return is_written;
}
