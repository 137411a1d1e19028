#include "count/motion.h"

#include "base/numbers.h"

/* More tracks than this say nothing new about six terms, so the cost stays flat in dense scenes. */
#define MAX_VOTERS 64
#define MAX_VOTES 4096
#define MAX_PEAKS 4
#define VOTER_SECONDS 0.32f /* unseen for longer, a track does not vote */
#define VOTE_SIZE_COST 4.8f
#define VOTE_RADIUS 0.33f /* in sizes of the fruit, as is the next */
#define FIRST_FIT_DEVIATION 0.24f

/* In longer sides of the frame. */
#define START_SPEED 0.7f
#define STILL_SPEED 0.02f
#define ACCELERATION 0.27f /* the change of speed in a second */
#define JOLT 0.0041f
#define MAX_SEARCH 0.5f
#define IMAGE_SHIFT_NOISE 0.004f
#define SHAPE_NOISE 0.0082f /* a second */

/* In shares of the shift. */
#define SHAPE_CHANGE 0.054f
#define SPEED_CHANGE 0.1f
#define IMAGE_PARALLAX 0.25f

#define NOVELTY_WEIGHT 8.0f /* the shape changes most when the shift does */
#define OUTLIER_VARIANCES 5.0f
#define SMOOTHING_SECONDS 0.047f
#define SHAPE_SECONDS 1.2f
#define SURPRISE_SECONDS 1.0f
#define COASTING_SECONDS 2.0f
#define DEGREES_OF_FREEDOM 2.4f

/* With this many voters, scores tell. In nats a voter, chance gets about 2 in a dense scene, and a
 * true fit about 8. */
#define MANY_VOTERS 10
#define CONVINCING_SCORE 6.0f
#define LOST_SCORE 3.2f

/* A belief about the shift, before any fruit is matched. */
typedef struct {
  FruitPoint shift;
  float variance;
} Prior;

typedef struct {
  FruitMotion *motion;
  FruitMatcher *matcher;
  FruitField expected;
  Prior priors[2];
  int n_priors;
  float dt, side, fruit_size;
} Search;

typedef struct {
  FruitField field;
  float variance, score;
  guint n_pairs;
} Hypothesis;

static float
squared_distance (FruitPoint a, FruitPoint b)
{
  return fruit_square (a.x - b.x) + fruit_square (a.y - b.y);
}

void
fruit_motion_init (FruitMotion *self)
{
  *self = (FruitMotion){
    .voters = g_array_new (FALSE, FALSE, sizeof (FruitTrack)),
    .votes = g_array_new (FALSE, FALSE, sizeof (FruitPoint)),
    .tallies = g_array_new (FALSE, FALSE, sizeof (float)),
  };
}

void
fruit_motion_clear (FruitMotion *self)
{
  g_array_unref (self->voters);
  g_array_unref (self->votes);
  g_array_unref (self->tallies);
  fruit_grid_clear (&self->grid);
}

void
fruit_motion_restart (FruitMotion *self, int width, int height)
{
  self->field = self->velocity = (FruitField){ width, height };
  self->speed_variance = fruit_square (START_SPEED * MAX (width, height));
  self->surprise = self->coasting_time = 0;
}

FruitField
fruit_motion_forecast (const FruitMotion *self, float dt)
{
  FruitField field = self->velocity;

  for (int i = 0; i < FRUIT_FIELD_TERMS; i++) {
    field.terms[0][i] *= dt;
    field.terms[1][i] *= dt;
  }
  return field;
}

static gboolean
may_vote (const Search *search, const FruitTrack *track)
{
  return track->unseen_time <= MAX (VOTER_SECONDS, search->dt) &&
         track->hidden_time == track->unseen_time;
}

/* An even sample of the tracks seen lately. Returns their mean size. */
static float
choose_voters (const Search *search, const GArray *tracks)
{
  GArray *voters = g_array_set_size (search->motion->voters, 0);
  guint n_eligible = 0;
  float size = 0;

  for (guint i = 0; i < tracks->len; i++)
    n_eligible += may_vote (search, &g_array_index (tracks, FruitTrack, i));
  for (guint i = 0, seen = 0; i < tracks->len; i++) {
    const FruitTrack *track = &g_array_index (tracks, FruitTrack, i);

    if (may_vote (search, track) &&
        (guint64) seen++ * MAX_VOTERS >= (guint64) voters->len * n_eligible) {
      g_array_append_vals (voters, track, 1);
      size += fruit_track_size (track);
    }
  }
  return size / MAX (voters->len, 1);
}

/* The prior that suits this shift best, and its cost there: Student's t, for ruts and stops. */
static const Prior *
best_prior (const Search *search, FruitPoint shift, float variance, float *cost)
{
  const Prior *best = search->priors;

  *cost = INFINITY;
  for (const Prior *prior = search->priors; prior < search->priors + search->n_priors; prior++) {
    const float deviations = squared_distance (shift, prior->shift) / prior->variance;
    const float own = (DEGREES_OF_FREEDOM + 2) / 2 * log1pf (deviations / DEGREES_OF_FREEDOM) +
                      log1pf (prior->variance / variance);

    if (own < *cost) {
      *cost = own;
      best = prior;
    }
  }
  return best;
}

/* Fits the field to the matcher's pairs, and returns the cost of its shape. */
static float
fit (const Search *search, Hypothesis *hypothesis)
{
  const FruitPoint shift = fruit_field_shift (&hypothesis->field);
  const GArray *pairs = search->matcher->pairs;
  FruitField start = search->expected;
  FruitFieldFit fit;
  float cost;

  const Prior *prior = best_prior (search, shift, hypothesis->variance, &cost);
  const float shift_variance = MAX (prior->variance, squared_distance (shift, prior->shift));
  const float novelty = squared_distance (shift, fruit_field_shift (&start));
  float precision = 1 / shift_variance;

  start.terms[0][0] = prior->shift.x;
  start.terms[1][0] = prior->shift.y;
  fruit_field_fit_init (
      &fit, &start, shift_variance,
      fruit_square (SHAPE_NOISE * search->side * search->dt) +
          fruit_square (SHAPE_CHANGE) *
              (fruit_square (shift.x) + fruit_square (shift.y) + NOVELTY_WEIGHT * novelty));

  for (guint i = 0; i < pairs->len; i++) {
    const FruitPair *pair = &g_array_index (pairs, FruitPair, i);
    const FruitTrack *track = &g_array_index (search->motion->voters, FruitTrack, pair->track);
    const FruitPoint place = fruit_track_centre (track),
                     step = fruit_field_at (&hypothesis->field, place);
    FruitForecast forecast = fruit_track_forecast (track, step, 0, search->dt);
    float wanted[2] = { step.x, step.y };

    for (int axis = 0; axis < 2; axis++) {
      const float offset =
          fruit_track_offset (track, fruit_matcher_get_sighting (search->matcher, pair->sighting),
                              axis, forecast.place[axis]);

      wanted[axis] += offset / MAX (1 + track->axes[axis].parallax, 0.5f);
      forecast.variance[axis] +=
          fruit_square (offset) / OUTLIER_VARIANCES; /* a wrong pair pulls little */
    }
    fruit_field_fit_add (&fit, place, wanted, forecast.variance);
    precision += 2 / (forecast.variance[0] + forecast.variance[1]);
  }
  hypothesis->variance = 1 / precision;
  return fruit_field_fit_solve (&fit, &hypothesis->field);
}

static float
match_voters (const Search *search, const Hypothesis *hypothesis)
{
  const GArray *voters = search->motion->voters;

  return fruit_matcher_run (search->matcher, (const FruitTrack *) voters->data, voters->len,
                            &hypothesis->field, hypothesis->variance, search->dt);
}

/* Refines a shift into a field, which replaces `best` if it scores higher. */
static void
consider (const Search *search, FruitPoint shift, Hypothesis *best)
{
  Hypothesis hypothesis = { search->expected,
                            fruit_square (FIRST_FIT_DEVIATION * search->fruit_size) };
  float shape_cost = 0, shift_cost;

  hypothesis.field.terms[0][0] = shift.x;
  hypothesis.field.terms[1][0] = shift.y;
  for (int round = 0; round < 2; round++) {
    if (match_voters (search, &hypothesis) <= 0)
      return;
    shape_cost = fit (search, &hypothesis);
  }
  best_prior (search, fruit_field_shift (&hypothesis.field), hypothesis.variance, &shift_cost);
  hypothesis.score = match_voters (search, &hypothesis) - shape_cost - shift_cost;
  hypothesis.n_pairs = search->matcher->pairs->len;
  if (hypothesis.score > best->score)
    *best = hypothesis;
}

/* Every sighting of a voter's size, near enough, votes for the shift that would bring them
 * together. */
static void
cast_votes (const Search *search)
{
  const FruitMotion *motion = search->motion;
  const FruitPoint expected = fruit_field_shift (&search->expected);
  const float wanted = 6 * sqrtf (search->priors[0].variance) + hypotf (expected.x, expected.y) +
                       3 * search->fruit_size;
  const float reach = MIN (wanted, MAX_SEARCH * search->side);
  GArray *votes = g_array_set_size (motion->votes, 0);

  for (guint i = 0; i < motion->voters->len && (votes->len < MAX_VOTES || i < MANY_VOTERS); i++) {
    const FruitTrack *track = &g_array_index (motion->voters, FruitTrack, i);
    const FruitPoint step = fruit_field_at (&search->expected, fruit_track_centre (track));
    const FruitForecast forecast = fruit_track_forecast (track, step, 0, search->dt);
    FruitGridWalk walk = fruit_grid_walk (
        &search->matcher->grid, (FruitPoint){ forecast.place[0], forecast.place[1] }, reach);

    for (guint index, n = 0; n < MAX_VOTES / 4 && fruit_grid_next (&walk, &index); n++) {
      const FruitSighting *sighting = fruit_matcher_get_sighting (search->matcher, index);
      const FruitPoint vote = {
        expected.x + fruit_track_offset (track, sighting, 0, forecast.place[0]),
        expected.y + fruit_track_offset (track, sighting, 1, forecast.place[1])
      };

      if (squared_distance (vote, expected) < fruit_square (reach) &&
          fruit_track_size_cost (track, sighting) < VOTE_SIZE_COST)
        g_array_append_val (votes, vote);
    }
  }
}

static void
consider_votes (const Search *search, Hypothesis *best)
{
  FruitMotion *motion = search->motion;

  cast_votes (search);

  const guint n = motion->votes->len;
  const FruitPoint *votes = (const FruitPoint *) motion->votes->data;
  const float radius = VOTE_RADIUS * search->fruit_size;
  float *tallies = (float *) g_array_set_size (motion->tallies, n)->data;

  fruit_grid_build (&motion->grid, votes, n);
  for (guint i = 0; i < n; i++) {
    FruitGridWalk walk = fruit_grid_walk (&motion->grid, votes[i], radius);

    /* Of equal peaks, as fruit in a regular pattern makes, the one nearest the forecast leads. */
    tallies[i] =
        1 / (1 + squared_distance (votes[i], search->priors[0].shift) / search->priors[0].variance);
    for (guint other, k = 0; k < 4 * MAX_VOTERS && fruit_grid_next (&walk, &other); k++)
      tallies[i] += MAX (1 - squared_distance (votes[i], votes[other]) / fruit_square (radius), 0);
  }

  for (int round = 0; round < MAX_PEAKS && n > 0; round++) {
    guint peak = 0;

    for (guint i = 1; i < n; i++)
      peak = tallies[i] > tallies[peak] ? i : peak;
    if (tallies[peak] <= 0)
      break;
    consider (search, votes[peak], best);
    for (guint i = 0; i < n; i++)
      tallies[i] *= squared_distance (votes[i], votes[peak]) > fruit_square (radius);
  }
}

static void
learn (FruitMotion *self, const Search *search)
{
  const float dt = search->dt;

  if (!self->is_measured) {
    /* Nobody drives on for ever at the speed last seen. */
    self->coasting_time += dt;
    self->speed_variance += fruit_square (ACCELERATION * search->side) * dt;
    if (self->coasting_time > COASTING_SECONDS)
      fruit_motion_restart (self, (int) self->field.width, (int) self->field.height);
    return;
  }

  const float miss =
      squared_distance (fruit_field_shift (&self->field), search->priors[0].shift) / 2;
  const float doubt = self->speed_variance * fruit_square (dt);
  const float gain =
      MAX (dt / (dt + SMOOTHING_SECONDS), doubt / (doubt + self->variance + self->surprise));
  const float fade = SHAPE_SECONDS / (SHAPE_SECONDS + dt);

  for (int axis = 0; axis < 2; axis++) {
    for (int i = 0; i < FRUIT_FIELD_TERMS; i++) {
      float *term = &self->velocity.terms[axis][i];

      *term = (*term + gain * (self->field.terms[axis][i] / dt - *term)) * (i > 0 ? fade : 1);
    }
  }
  self->surprise += (MAX (miss - doubt, 0) - self->surprise) * dt / (dt + SURPRISE_SECONDS);
  self->speed_variance = fruit_square (gain) * self->variance / fruit_square (dt);
  self->coasting_time = 0;
}

void
fruit_motion_update (FruitMotion *self, const GArray *tracks, FruitMatcher *matcher,
                     const FruitPoint *image_shift, float dt)
{
  Search search = { self, matcher, fruit_motion_forecast (self, dt), .dt = dt,
                    .side = MAX (self->field.width, self->field.height) };
  const FruitPoint expected = fruit_field_shift (&search.expected), none = { 0, 0 };

  search.fruit_size = choose_voters (&search, tracks);
  search.priors[search.n_priors++] = (Prior){
    expected,
    (self->speed_variance + fruit_square (ACCELERATION * search.side) * dt) * fruit_square (dt) +
        self->surprise + fruit_square (SPEED_CHANGE) * squared_distance (expected, none) +
        fruit_square (JOLT * search.side),
  };
  if (image_shift)
    search.priors[search.n_priors++] = (Prior){
      *image_shift,
      fruit_square (IMAGE_PARALLAX) * squared_distance (*image_shift, none) +
          fruit_square (IMAGE_SHIFT_NOISE * search.side),
    };

  const Prior *fallback = &search.priors[search.n_priors - 1];
  Hypothesis best = { search.expected, fallback->variance };
  best.field.terms[0][0] = fallback->shift.x;
  best.field.terms[1][0] = fallback->shift.y;

  const guint n_comparable = MIN (self->voters->len, matcher->sightings->len);
  const guint n_expected = MIN (self->voters->len, matcher->n_strong);
  for (int i = 0; i < search.n_priors && n_comparable > 0; i++)
    consider (&search, search.priors[i].shift, &best);
  if (n_comparable > 0 &&
      (best.n_pairs < MANY_VOTERS || best.score < CONVINCING_SCORE * n_comparable))
    consider_votes (&search, &best);

  self->field = best.field;
  self->variance = best.variance;
  self->is_measured = best.n_pairs > 0 || image_shift;
  self->is_lost = n_expected >= MANY_VOTERS && best.score < LOST_SCORE * n_expected;
  learn (self, &search);
}

gboolean
fruit_motion_is_still (const FruitMotion *self)
{
  const FruitPoint speed = fruit_field_shift (&self->velocity);

  return hypotf (speed.x, speed.y) < STILL_SPEED * MAX (self->field.width, self->field.height);
}
