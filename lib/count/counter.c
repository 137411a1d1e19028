#include "count/counter.h"

#include <math.h>

#include "base/error.h"
#include "count/interval.h"
#include "count/ledger.h"
#include "count/level.h"
#include "count/odometer.h"

/* A moving camera that sees nothing for longer may have passed fruit. */
#define MAX_BLIND_SECONDS 0.5f

/* Everything that starts afresh with a pass. */
typedef struct {
  FruitLedger ledger;
  FruitOdometer odometer;
  FruitLevel level;
  FruitSum distinct;
  guint crossings[2]; /* backward, forward */
  gboolean has_seen, is_tracked, has_gap;
  float blind_time;
  GQuark labels[FRUIT_MAX_LABELS];
  guint n_labels;
} Pass;

struct FruitCounter {
  FruitCounterOptions options; /* without its strings */
  GBytes *shapes;
  const FruitShape *zones, *excluded, *line;
  guint n_zones, n_excluded;

  Pass pass;
  double time;
  FruitSum in_view;
  gboolean is_blind, is_truncated;
  FruitCounts counts;
};

const char *
fruit_kind_name (FruitMode kind)
{
  return kind == FRUIT_MODE_FIXED ? "fixed" : kind == FRUIT_MODE_MOVING ? "moving" : "frame";
}

static void
start_pass (FruitCounter *self)
{
  self->pass = (Pass){ 0 };
  fruit_ledger_init (&self->pass.ledger);
  self->in_view = (FruitSum){ 0 };
  self->time = NAN;
  self->counts.pass++;
}

FruitCounter *
fruit_counter_new (const FruitCounterOptions *options, GError **error)
{
  g_autoptr (FruitCounter) self = g_new0 (FruitCounter, 1);

  start_pass (self);
  return fruit_counter_set_options (self, options, error) ? g_steal_pointer (&self) : NULL;
}

void
fruit_counter_free (FruitCounter *self)
{
  fruit_ledger_clear (&self->pass.ledger);
  g_clear_pointer (&self->shapes, g_bytes_unref);
  g_free (self);
}

GBytes *
fruit_counter_get_shapes (const FruitCounter *self)
{
  return self->shapes;
}

/* `sources` has, for each new zone, its old index or -1. */
static void
renumber_sum (FruitSum *sum, const int *sources)
{
  const FruitSum old = *sum;

  for (int i = 0; i < FRUIT_MAX_ZONES; i++)
    sum->zones[i] = sources[i] < 0 ? 0 : old.zones[sources[i]];
}

static void
renumber_entry (gpointer key, gpointer value, gpointer data)
{
  FruitEntry *entry = key;
  const int *sources = data;
  const guint32 old = entry->zones;

  entry->zones = 0;
  for (int i = 0; i < FRUIT_MAX_ZONES; i++)
    entry->zones |= sources[i] < 0 ? 0 : (old >> sources[i] & 1) << i;
  entry->side = 0; /* the line may have moved past it */
}

/* Takes the shapes. */
static void
replace_shapes (FruitCounter *self, GBytes *bytes)
{
  gsize size;
  const FruitShape *shapes = g_bytes_get_data (bytes, &size);
  guint n_of_role[FRUIT_SHAPE_EXCLUDED + 1] = { 0 };
  int sources[FRUIT_MAX_ZONES];

  for (gsize i = 0; i < size / sizeof *shapes; i++)
    n_of_role[shapes[i].role]++;
  for (guint i = 0; i < FRUIT_MAX_ZONES; i++) {
    sources[i] = -1;
    for (guint old = 0; i < n_of_role[FRUIT_SHAPE_ZONE] && old < self->n_zones; old++)
      sources[i] = self->zones[old].name == shapes[i].name ? (int) old : sources[i];
  }
  fruit_ledger_foreach (&self->pass.ledger, renumber_entry, sources);
  renumber_sum (&self->pass.distinct, sources);
  renumber_sum (&self->pass.level.open, sources);
  for (int i = 0; i < FRUIT_LEVEL_PERIODS; i++)
    renumber_sum (&self->pass.level.closed[i], sources);

  g_clear_pointer (&self->shapes, g_bytes_unref);
  self->shapes = bytes;
  self->n_zones = n_of_role[FRUIT_SHAPE_ZONE];
  self->n_excluded = n_of_role[FRUIT_SHAPE_EXCLUDED];
  self->zones = shapes;
  self->excluded = self->n_excluded ? shapes + self->n_zones : NULL;
  self->line = n_of_role[FRUIT_SHAPE_LINE] ? shapes + self->n_zones + self->n_excluded : NULL;
}

gboolean
fruit_counter_set_options (FruitCounter *self, const FruitCounterOptions *options, GError **error)
{
  static const FruitCounterOptions defaults = FRUIT_COUNTER_OPTIONS_INIT;

  options = options ? options : &defaults;
  if ((guint) options->mode > FRUIT_MODE_MOVING ||
      (guint) options->direction > FRUIT_DIRECTION_DOWN)
    return fruit_fail (error, SETTING, "the mode (%d) or direction (%d) is unknown", options->mode,
                       options->direction);
  if (!(options->occlusion_factor > 0 && options->fruit_mass >= 0))
    return fruit_fail (error, SETTING,
                       "occlusion-factor (%g) must be above 0, and fruit-mass (%g) not below it",
                       options->occlusion_factor, options->fruit_mass);

  g_autoptr (GBytes) shapes = fruit_shapes_parse (options, error);
  if (!shapes)
    return FALSE;
  if (!self->shapes || !g_bytes_equal (shapes, self->shapes))
    replace_shapes (self, g_steal_pointer (&shapes));
  self->options = *options;
  self->options.line = self->options.zones = self->options.exclude = NULL;
  return TRUE;
}

static FruitMode
kind_of (const FruitCounter *self)
{
  if (self->options.mode == FRUIT_MODE_FIXED && !self->line)
    return FRUIT_MODE_FIXED;
  if (!self->pass.is_tracked)
    return FRUIT_MODE_AUTO;
  if (self->options.mode == FRUIT_MODE_MOVING || self->line || self->pass.odometer.has_travelled)
    return FRUIT_MODE_MOVING;
  return FRUIT_MODE_FIXED;
}

static guint
label_index (Pass *pass, GQuark label)
{
  for (guint i = 0; i < pass->n_labels; i++) {
    if (pass->labels[i] == label)
      return i;
  }
  if (pass->n_labels < FRUIT_MAX_LABELS) {
    pass->labels[pass->n_labels] =
        pass->n_labels == FRUIT_MAX_LABELS - 1 ? g_quark_from_static_string ("other") : label;
    pass->n_labels++;
  }
  return pass->n_labels - 1;
}

static guint32
shapes_containing (const FruitShape *shapes, guint n_shapes, FruitPoint place)
{
  guint32 bits = 0;

  for (guint i = 0; i < n_shapes; i++)
    bits |= (guint32) fruit_shape_contains (&shapes[i], place) << i;
  return bits;
}

static void
add_to_zones (FruitSum *sum, guint32 zones)
{
  for (int i = 0; zones; i++, zones >>= 1)
    sum->zones[i] += zones & 1;
}

static void
add_to_sum (FruitSum *sum, guint label, guint32 zones)
{
  sum->all++;
  sum->labels[label]++;
  add_to_zones (sum, zones);
}

static gboolean
passes_line (FruitCounter *self, FruitEntry *entry, FruitPoint place)
{
  const int crossing = fruit_entry_follow_line (entry, self->line, place);
  const gboolean is_forward = crossing > 0;

  if (crossing == 0)
    return FALSE;
  self->pass.crossings[is_forward] += !entry->has_crossed[is_forward];
  entry->has_crossed[is_forward] = TRUE;
  return is_forward || self->options.direction == FRUIT_DIRECTION_ANY;
}

static void
count_track (FruitCounter *self, FruitEntry *entry, FruitPoint place, guint label, guint32 zones)
{
  Pass *pass = &self->pass;
  const gboolean is_parked = fruit_odometer_is_parked (&pass->odometer);
  const gboolean is_due = self->line ? passes_line (self, entry, place) : !is_parked;

  if (entry->period != pass->level.period + 1) {
    entry->period = pass->level.period + 1;
    add_to_sum (&pass->level.open, label, zones);
  }

  if (entry->is_counted) {
    /* The tracker's label settles as it sees more. */
    pass->distinct.labels[entry->label]--;
    pass->distinct.labels[label]++;
  } else if (is_due) {
    entry->is_counted = TRUE;
    add_to_sum (&pass->distinct, label, 0);
  }
  entry->label = label;
  if (!is_parked) {
    add_to_zones (&pass->distinct, zones & ~entry->zones);
    entry->zones |= zones;
  }
}

static void
count_object (FruitCounter *self, const FruitDetections *detections, FruitObject *object)
{
  const FruitPoint centre = fruit_box_centre (&object->box);
  const FruitPoint place = { centre.x / detections->width, centre.y / detections->height };
  FruitEntry *entry = object->track ? fruit_ledger_get (&self->pass.ledger, object->track) : NULL;
  const gboolean is_excluded = shapes_containing (self->excluded, self->n_excluded, place) != 0;

  if (detections->inferred && !is_excluded && fruit_detections_show (detections, object)) {
    const guint label = label_index (&self->pass, object->label);
    const guint32 zones = shapes_containing (self->zones, self->n_zones, place);

    add_to_sum (&self->in_view, label, zones);
    if (entry)
      count_track (self, entry, place, label, zones);
  }
  object->counted =
      entry && (kind_of (self) == FRUIT_MODE_MOVING ? entry->is_counted : !is_excluded);
}

static void
fill_counts (FruitCounter *self)
{
  const Pass *pass = &self->pass;
  const FruitMode kind = kind_of (self);
  const gboolean known =
      kind == FRUIT_MODE_MOVING || (kind == FRUIT_MODE_FIXED && pass->has_seen && !self->is_blind);
  const FruitSum none = { 0 };
  const FruitSum *total = !known                      ? &none
                          : kind == FRUIT_MODE_MOVING ? &pass->distinct
                                                      : fruit_level_get (&pass->level);
  FruitCounts *counts = &self->counts;

  *counts = (FruitCounts){
    .kind = kind,
    .known = known,
    .complete = kind == FRUIT_MODE_MOVING ? !pass->has_gap : !self->is_blind && !self->is_truncated,
    .pass = counts->pass,
    .count = self->in_view.all,
    .total = total->all,
    .forward = pass->crossings[1],
    .backward = pass->crossings[0],
    .estimate = total->all * self->options.occlusion_factor,
    .mass = total->all * self->options.occlusion_factor * self->options.fruit_mass,
    .n_labels = pass->n_labels,
    .n_zones = self->n_zones,
  };
  for (guint i = 0; i < counts->n_labels; i++)
    counts->labels[i] = (FruitTally){ pass->labels[i], self->in_view.labels[i], total->labels[i] };
  for (guint i = 0; i < counts->n_zones; i++)
    counts->zones[i] = (FruitTally){ self->zones[i].name, self->in_view.zones[i], total->zones[i] };
}

static void
begin_inferred_frame (FruitCounter *self, const FruitDetections *detections, double time)
{
  Pass *pass = &self->pass;
  const float dt = isnan (self->time)  ? 0
                   : time > self->time ? (float) (time - self->time)
                                       : FRUIT_DEFAULT_FRAME_INTERVAL;
  const FruitPoint shift = { detections->shift_x / detections->width,
                             detections->shift_y / detections->height };

  self->time = time;
  self->in_view = (FruitSum){ 0 };
  self->is_blind = detections->blind;
  self->is_truncated = detections->truncated;
  fruit_odometer_update (&pass->odometer, shift, dt);

  if (detections->blind) {
    /* Darkness before the first fruit, or after the last, hid none between them. */
    pass->blind_time +=
        pass->distinct.all > 0 && !fruit_odometer_is_parked (&pass->odometer) ? dt : 0;
    return;
  }
  pass->has_gap |=
      detections->tracking_lost || detections->truncated || pass->blind_time > MAX_BLIND_SECONDS;
  pass->blind_time = 0;
  fruit_level_advance (&pass->level, pass->has_seen ? dt : 0);
  pass->has_seen = TRUE;
}

const FruitCounts *
fruit_counter_update (FruitCounter *self, FruitDetections *detections, double time)
{
  self->pass.is_tracked |= detections->tracked;
  if (detections->inferred)
    begin_inferred_frame (self, detections, time);
  for (guint i = 0; i < detections->n_objects; i++)
    count_object (self, detections, &detections->objects[i]);
  /* Without ids a period's fruit cannot be told apart, so its last frame stands for it. */
  if (!self->pass.is_tracked && !self->is_blind)
    self->pass.level.open = self->in_view;
  fill_counts (self);
  return &self->counts;
}

FruitCounts
fruit_counter_end_pass (FruitCounter *self)
{
  self->is_blind = !self->pass.has_seen;
  fill_counts (self);

  const FruitCounts counts = self->counts;
  fruit_ledger_clear (&self->pass.ledger);
  start_pass (self);
  return counts;
}
