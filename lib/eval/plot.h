/* Line charts, as PNG files. */
#pragma once

#include "base/box.h"
#include "eval/evaluation.h"

typedef struct {
  const char *name; /* for the legend, or NULL */
  const FruitPoint *points;
  guint n_points;
} FruitChartLine;

typedef struct {
  const char *x_title, *y_title;
  FruitPoint highest;          /* both axes start at zero */
  const FruitChartLine *lines; /* the first is the boldest */
  int n_lines;
} FruitChart;

GBytes *fruit_plot_chart (const FruitChart *chart);

/* At IoU 0.5, for each series of a finished evaluation. */
GBytes *fruit_plot_precision_recall (const FruitEvaluation *evaluation);
