/* The options that several subcommands share, each described and checked once. */
#pragma once

#include <fruitdet/detector.h>

typedef enum {
  FRUIT_TAKES_MODEL = 1 << 0,
  FRUIT_TAKES_ENGINE = 1 << 1, /* --input-size, --precision, --threads */
  FRUIT_TAKES_THRESHOLD = 1 << 2,
  FRUIT_TAKES_FILTERS = 1 << 3, /* which boxes are kept, and their names */
  FRUIT_TAKES_SIZE = 1 << 4,
  FRUIT_TAKES_JSON = 1 << 5,
} FruitTakes;

typedef struct {
  const char *operands, *summary; /* for --help */
  guint min_operands, max_operands;
  FruitTakes takes;
  const GOptionEntry *entries; /* the subcommand's own, or NULL */
} FruitUsage;

/* Zeroed memory, to be cleared. */
typedef struct {
  char **operands; /* within the arguments */
  FruitModel *model;
  FruitDetectorOptions detector;
  int width, height;
  gboolean json;

  char *model_name, *input_size, *precision, *region, *classes, *size; /* as typed, or NULL */
} FruitOptions;

gboolean fruit_options_parse (FruitOptions *self, const FruitUsage *usage, GStrv *arguments,
                              GError **error);
void fruit_options_clear (FruitOptions *self);

/* An option's place among `choices`, which end with NULL. If it was not given, the first. */
gboolean fruit_options_choose (const char *option, const char *text, const char *const *choices,
                               int *index, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (FruitOptions, fruit_options_clear)

/* Sets an error that ends the program as a misuse, and is FALSE. */
#define fruit_usage_fail(error, ...)                                                               \
  (g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, __VA_ARGS__), FALSE)
