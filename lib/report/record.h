/* What is reported about one frame, and its JSON form (docs/metadata.md). */
#pragma once

#include <fruitdet/counter.h>

#define FRUIT_RECORD_VERSION 1

typedef struct {
  const char *source;
  guint64 frame;     /* from 0 */
  guint64 timestamp; /* in nanoseconds from the start of the stream */
  const FruitDetections *detections;
  const FruitCounts *counts;
} FruitRecord;

/* One line, with its line break. */
void fruit_record_append_json (const FruitRecord *self, GString *json);
