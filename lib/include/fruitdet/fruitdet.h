/* libfruitdet: finds, follows and counts fruit in pictures and video frames.
 *
 * An object is used by one thread at a time, except FruitModel, which any number may share. */
#pragma once

#include <fruitdet/counter.h>
#include <fruitdet/detector.h>
#include <fruitdet/frame.h>
#include <fruitdet/model.h>
#include <fruitdet/tracker.h>
#include <fruitdet/types.h>
