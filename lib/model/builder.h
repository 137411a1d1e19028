/* What a block of a config is expanded with: its keys, and the graph so far. */
#pragma once

#include "model/graph.h"

#define FRUIT_MAX_CHANNELS 8192

typedef struct {
  FruitGraph *graph;
  int n_classes;
  GStringChunk *names;
  const FruitYaml *layer;
  const char *name; /* of the layer */
  int node;         /* the layer's input, and then its output */
} FruitBuilder;

typedef struct {
  const char *op;
  gboolean (*expand) (FruitBuilder *builder, GError **error);
  const char *keys[6];
} FruitBlock;

/* For a one-stage network, and for a cascade's stage. Each ends with an empty block. */
extern const FruitBlock fruit_picture_blocks[], fruit_window_blocks[];

/* "prefix.suffix", which lasts as long as the builder. */
const char *fruit_builder_join (FruitBuilder *self, const char *prefix, const char *suffix);

int fruit_builder_add_concat (FruitBuilder *self, const char *name, const int *inputs,
                              int n_inputs);

gboolean fruit_builder_require (const FruitBuilder *self, const char *key, const FruitYaml **value,
                                GError **error);
gboolean fruit_builder_read_list (const FruitBuilder *self, const char *key, guint longest,
                                  const FruitYaml **list, GError **error);

/* In these, `*value` starts as the default. A number that starts below `low` is required. */
gboolean fruit_builder_read_int (const FruitBuilder *self, const char *key, int low, int high,
                                 int *value, GError **error);
gboolean fruit_builder_read_flag (const FruitBuilder *self, const char *key, gboolean *value,
                                  GError **error);
gboolean fruit_builder_read_choice (const FruitBuilder *self, const char *key,
                                    const char *const *choices, int *value, GError **error);
