#include "image/scaler.h"

#include "base/numbers.h"
#include "base/pool.h"
#include "image/rows.h"

#define HALF (FRUIT_GATHER_LANES / 2)

/* Which samples make each output along one axis. */
typedef struct {
  int longest;
  int *first, *length;
  guint16 *weights; /* [output][longest] */
} Filter;

typedef struct {
  Filter down;
  int first_byte, size; /* the part of a row that is read; a plane that is not has size 0 */
} Plane;

typedef struct {
  FruitGather *gathers;
  int depth;
} Across;

struct FruitScaler {
  const FruitLayout *layout;
  const FruitRowFunctions *functions;
  int width, height, n_groups, threads;
  Plane planes[3];
  Across across[3]; /* per component */
  guint16 *scratch; /* per thread: a blended row, its sums, and the three components */
  gsize row_length;

  /* During a run: */
  const FruitFrame *frame;
  float matrix[3][4];
  guint8 *out;
  gsize stride;
};

static Filter
filter_new (int start, int span, int shift, int n_outputs)
{
  /* In units that make both an output's and a sample's edges whole numbers. */
  const gint64 sample = (gint64) n_outputs << shift;
  Filter filter = { (int) (span / sample) + 2, g_new (int, n_outputs), g_new (int, n_outputs) };

  filter.weights = g_new (guint16, (gsize) n_outputs * filter.longest);
  for (int i = 0; i < n_outputs; i++) {
    const gint64 low = (gint64) start * n_outputs + (gint64) i * span, high = low + span;
    int given = 0;

    filter.first[i] = (int) (low / sample);
    filter.length[i] = (int) ((high - 1) / sample) - filter.first[i] + 1;
    /* Rounding the running sum keeps the total exact. */
    for (int k = 0; k < filter.length[i]; k++) {
      const gint64 covered = MIN ((filter.first[i] + k + 1) * sample, high) - low;
      const int sum = (int) ((covered * FRUIT_FILTER_UNIT + span / 2) / span);

      filter.weights[i * filter.longest + k] = sum - given;
      given = sum;
    }
  }
  return filter;
}

static void
filter_clear (Filter *filter)
{
  g_free (filter->first);
  g_free (filter->length);
  g_free (filter->weights);
}

/* Covers the taps of outputs `first` to `end` with as few windows as will do, and returns how many.
 * Sample s is at byte `base` + s * `step`. With `gathers`, also fills in their half `half`. */
static int
cover_taps (const Filter *filter, int first, int end, int base, int step, FruitGather *gathers,
            int half)
{
  int taken[HALF] = { 0 };

  for (int depth = 0;; depth++) {
    int window = G_MAXINT;

    for (int i = first; i < end; i++) {
      if (taken[i - first] < filter->length[i])
        window = MIN (window, base + (filter->first[i] + taken[i - first]) * step);
    }
    if (window == G_MAXINT)
      return depth;

    for (int i = first; i < end; i++) {
      const int tap = taken[i - first], place = base + (filter->first[i] + tap) * step - window;
      const int lane = half * HALF + i - first;

      if (tap == filter->length[i] || place >= FRUIT_GATHER_WINDOW)
        continue;
      taken[i - first]++;
      if (gathers) {
        gathers[depth].windows[half] = window;
        gathers[depth].picks[lane][0] = place;
        gathers[depth].picks[lane][1] = FRUIT_GATHER_NOTHING;
        gathers[depth].weights[lane] = filter->weights[i * filter->longest + tap];
      }
    }
  }
}

static Across
across_new (const FruitScaler *self, const FruitComponent *component, FruitRect source)
{
  const int base = component->offset - self->planes[component->plane].first_byte;
  Filter filter = filter_new (source.x, source.width, component->shift_x, self->width);
  Across across = { 0 };

  for (int x = 0; x < self->width; x += HALF) {
    const int depth =
        cover_taps (&filter, x, MIN (x + HALF, self->width), base, component->step, NULL, 0);

    across.depth = MAX (across.depth, depth);
  }
  across.gathers = g_new0 (FruitGather, (gsize) self->n_groups * across.depth);
  for (int x = 0; x < self->width; x += HALF)
    cover_taps (&filter, x, MIN (x + HALF, self->width), base, component->step,
                across.gathers + (gsize) x / FRUIT_GATHER_LANES * across.depth, x / HALF % 2);
  filter_clear (&filter);
  return across;
}

static void
add_to_plane (FruitScaler *self, const FruitComponent *component, FruitRect source)
{
  Plane *plane = &self->planes[component->plane];
  int first = (source.x >> component->shift_x) * component->step + component->offset;
  int end = (fruit_subsample (source.x + source.width, component->shift_x) - 1) * component->step +
            component->offset + 1;

  if (plane->size == 0) {
    plane->down = filter_new (source.y, source.height, component->shift_y, self->height);
  } else {
    end = MAX (end, plane->first_byte + plane->size);
    first = MIN (first, plane->first_byte);
  }
  plane->first_byte = first;
  plane->size = end - first;
  self->row_length =
      MAX (self->row_length, (gsize) fruit_round_up (plane->size + 2 * FRUIT_GATHER_WINDOW, 64));
}

FruitScaler *
fruit_scaler_new (FruitFormat format, FruitRect source, int width, int height, int threads)
{
  FruitScaler *self = g_new (FruitScaler, 1);

  *self = (FruitScaler){
    .layout = fruit_layout_get (format),
    .functions = fruit_rows_get (fruit_isa_choose ()),
    .width = width,
    .height = height,
    .n_groups = fruit_divide_up (width, FRUIT_GATHER_LANES),
    .threads = threads,
  };
  for (int i = 0; i < self->layout->n_components; i++)
    add_to_plane (self, &self->layout->components[i], source);
  for (int i = 0; i < self->layout->n_components; i++)
    self->across[i] = across_new (self, &self->layout->components[i], source);
  self->scratch = g_aligned_alloc0 (5 * self->row_length * threads, sizeof (guint16), 64);
  return self;
}

void
fruit_scaler_free (FruitScaler *self)
{
  for (int i = 0; i < 3; i++) {
    filter_clear (&self->planes[i].down);
    g_free (self->across[i].gathers);
  }
  g_aligned_free (self->scratch);
  g_free (self);
}

static void
scale_rows (gpointer data, int task)
{
  const FruitScaler *self = data;
  const FruitLayout *layout = self->layout;
  guint16 *scratch = self->scratch + 5 * self->row_length * task,
          *sums = scratch + self->row_length;
  guint8 *blended = (guint8 *) scratch;
  /* Grey stands for all three. */
  const gsize gap = layout->n_components == 1 ? 0 : self->row_length;
  guint16 *const first = sums + self->row_length, *const components[] = { first, first + gap,
                                                                          first + 2 * gap };

  for (int y = self->height * task / self->threads; y < self->height * (task + 1) / self->threads;
       y++) {
    for (int i = 0; i < layout->n_components; i++) {
      const int index = layout->components[i].plane;
      const Plane *plane = &self->planes[index];
      const gssize stride = self->frame->strides[index];

      if (i == 0 || index != layout->components[i - 1].plane)
        self->functions->blend (blended, sums,
                                self->frame->planes[index] + plane->down.first[y] * stride +
                                    plane->first_byte,
                                stride, plane->down.weights + (gsize) y * plane->down.longest,
                                plane->down.length[y], plane->size);
      self->functions->gather (first + i * gap, blended, self->across[i].gathers,
                               self->across[i].depth, self->n_groups);
    }
    self->functions->to_rgbx (self->out + y * self->stride, components, self->matrix, self->width);
  }
}

void
fruit_scaler_run (FruitScaler *self, const FruitFrame *frame, guint8 *out, gsize stride)
{
  self->frame = frame;
  self->out = out;
  self->stride = stride;
  fruit_frame_get_rgb_matrix (frame, self->matrix);
  fruit_pool_run (self->threads, scale_rows, self);
}
