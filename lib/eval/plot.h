#pragma once

#include "eval/score.h"

typedef struct {
  const char *name;
  const FruitScore *score;
} FruitPlotSeries;

/* Writes the series' precision against recall, at IoU 0.5, as a PNG. The first is the boldest. */
gboolean fruit_plot_precision_recall (const FruitPlotSeries *series, int n_series, const char *path,
                                      GError **error);
