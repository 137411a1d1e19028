/* The text of a data set in YOLO's layout. The caller frees each result. */
#pragma once

#include "data/dataset.h"

/* One picture's label file, from an array of FruitLabel. */
char *fruit_yolo_format_rows (const GArray *labels);

/* The file that goes with it under hidden/, with the hidden share of each. */
char *fruit_yolo_format_hidden (const GArray *labels);

/* A data.yaml with one split, whose pictures are in `folder`. `note` stands on top as a comment. */
char *fruit_yolo_format_config (const GPtrArray *classes, const char *split, const char *folder,
                                const char *note);
