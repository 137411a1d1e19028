#include "image/font.h"

#include <pango/pangocairo.h>
#include <string.h>

#define DIGITS "0123456789"
#define MAX_WORD_BYTES 255
#define MAX_WORD_WIDTH 4096
#define MAX_CACHED_WORDS 1024

struct FruitFont {
  int height;
  PangoLayout *layout;
  GHashTable *words;
};

FruitFont *
fruit_font_new (int height)
{
  /* The default font map belongs to one thread, and streaming threads come and go. */
  g_autoptr (PangoFontMap) map = pango_cairo_font_map_new ();
  PangoContext *context = pango_font_map_create_context (map);
  g_autoptr (PangoFontDescription) description = pango_font_description_from_string ("Sans Bold");
  FruitFont *self = g_new (FruitFont, 1);

  *self = (FruitFont){ height, pango_layout_new (context),
                       g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free) };
  g_object_unref (context);
  pango_font_description_set_absolute_size (description, 0.78 * height * PANGO_SCALE);
  pango_layout_set_font_description (self->layout, description);
  pango_layout_set_single_paragraph_mode (self->layout, TRUE);
  return self;
}

void
fruit_font_free (FruitFont *self)
{
  g_hash_table_unref (self->words);
  g_object_unref (self->layout);
  g_free (self);
}

int
fruit_font_get_height (const FruitFont *self)
{
  return self->height;
}

static FruitWord *
render (FruitFont *self, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  PangoRectangle ink, extent;

  pango_layout_set_text (self->layout, valid, -1);
  pango_layout_get_pixel_extents (self->layout, &ink, &extent);

  const int width = CLAMP (extent.width, 1, MAX_WORD_WIDTH),
            top = (self->height - extent.height) / 2;
  const int stride = cairo_format_stride_for_width (CAIRO_FORMAT_A8, width);
  FruitWord *word = g_malloc0 (sizeof *word + (gsize) stride * self->height);

  *word = (FruitWord){ width, stride, MAX (top + ink.y, 0),
                       MIN (top + ink.y + ink.height, self->height) };

  cairo_surface_t *surface = cairo_image_surface_create_for_data (word->coverage, CAIRO_FORMAT_A8,
                                                                  width, self->height, stride);
  cairo_t *cairo = cairo_create (surface);
  cairo_move_to (cairo, 0, top);
  pango_cairo_show_layout (cairo, self->layout);
  cairo_destroy (cairo);
  cairo_surface_destroy (surface);
  return word;
}

int
fruit_font_set_line (FruitFont *self, const char *text, const FruitWord **words, int capacity)
{
  int n_words = 0;

  if (g_hash_table_size (self->words) > MAX_CACHED_WORDS)
    g_hash_table_remove_all (self->words);

  while (*text && n_words < capacity) {
    /* Numbers change all the time, so each digit is a word. */
    const gsize run = strcspn (text, DIGITS), length = CLAMP (run, 1, MAX_WORD_BYTES);
    char key[MAX_WORD_BYTES + 1];

    memcpy (key, text, length);
    key[length] = '\0';
    text += length;

    FruitWord *word = g_hash_table_lookup (self->words, key);
    if (!word) {
      word = render (self, key);
      g_hash_table_insert (self->words, g_strdup (key), word);
    }
    words[n_words++] = word;
  }
  return n_words;
}
