/* The text of a data set in YOLO's layout. The caller frees each result. */
#pragma once

#include "data/dataset.h"

/* One picture's label file, from an array of FruitLabel. */
char *fruit_yolo_format_rows (const GArray *labels);

/* The file that goes with it under hidden/, with the hidden share of each. */
char *fruit_yolo_format_hidden (const GArray *labels);

/* A data.yaml that names the folders of its pictures; `val` may be NULL. `note` stands on top. */
char *fruit_yolo_format_config (const GPtrArray *classes, const char *train, const char *val,
                                const char *note);
