#include "image/exposure.h"

#include "image/layout.h"

#define SAMPLES_PER_SIDE 24

/* Of 255. The lit share is small so that fruit under a lamp at night still counts as seen. */
#define DARK_LEVEL 40
#define MIN_LIT_SHARE 0.03f
#define DAZZLED_LEVEL 235
#define MIN_UNDAZZLED_SHARE 0.1f

gboolean
fruit_frame_is_blind (const FruitFrame *frame)
{
  const FruitLayout *layout = fruit_layout_get (frame->format);
  /* Green is near enough to luma. */
  const int index = !layout->is_yuv && layout->n_components == 3;
  const float n_samples = SAMPLES_PER_SIDE * SAMPLES_PER_SIDE;
  guint8 dark[3], dazzled[3];
  int n_lit = 0, n_undazzled = 0;

  fruit_frame_encode_colour (frame, (FruitColour){ DARK_LEVEL, DARK_LEVEL, DARK_LEVEL }, dark);
  fruit_frame_encode_colour (frame, (FruitColour){ DAZZLED_LEVEL, DAZZLED_LEVEL, DAZZLED_LEVEL },
                             dazzled);
  for (int row = 0; row < SAMPLES_PER_SIDE; row++) {
    for (int column = 0; column < SAMPLES_PER_SIDE; column++) {
      const int x = (2 * column + 1) * frame->width / (2 * SAMPLES_PER_SIDE);
      const int y = (2 * row + 1) * frame->height / (2 * SAMPLES_PER_SIDE);
      const guint8 level = *fruit_frame_sample_at (frame, &layout->components[index], x, y);

      n_lit += level > dark[index];
      n_undazzled += level < dazzled[index];
    }
  }
  return n_lit < MIN_LIT_SHARE * n_samples || n_undazzled < MIN_UNDAZZLED_SHARE * n_samples;
}
