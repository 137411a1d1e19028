/* The faults of a camera, added to an RGB frame. */
#pragma once

#include <fruitdet/frame.h>

typedef enum {
  FRUIT_NOISE_NONE,
  FRUIT_NOISE_GAUSSIAN,
  FRUIT_NOISE_MOTION,
  FRUIT_NOISE_POISSON,
  FRUIT_N_NOISES,
} FruitNoise;

const char *fruit_noise_name (FruitNoise noise);

/* At a random strength. Motion smears a point over no more than `max_smear` pixels. */
void fruit_noise_add (const FruitFrame *frame, FruitNoise noise, int max_smear, GRand *random);
