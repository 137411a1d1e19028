/* What the plugin needs of a counter beyond the public API. */
#pragma once

#include "count/shapes.h"

/* As fruit_shapes_parse() gives them. They belong to the counter. */
GBytes *fruit_counter_get_shapes (const FruitCounter *self);

/* Of a count's kind: "frame", "fixed" or "moving". */
const char *fruit_kind_name (FruitMode kind);
