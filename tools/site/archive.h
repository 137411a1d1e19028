/* A site's video files and their budget. The count database lists them, and no file that it does
 * not list is ever deleted. Any thread may call. */
#pragma once

#include <glib.h>

#define FRUIT_RECORDINGS_FOLDER "recordings"

typedef struct FruitArchive FruitArchive;

/* A file being written. It is hidden until it holds enough to play. */
typedef struct {
  gint64 id;
  int fd;
  char *path;
  gboolean is_shown;
} FruitSegment;

typedef struct {
  const char *source, *footage; /* the second may be NULL */
  const char *kind, *ending;
  gint64 time;
} FruitSegmentLabel;

/* The files go in a folder beside the database. */
FruitArchive *fruit_archive_new (const char *database, gint64 budget, GError **error);
void fruit_archive_free (FruitArchive *self);

/* Closes the books on files that a killed process was writing. */
void fruit_archive_recover (FruitArchive *self);

/* Deletes the oldest video while the budget is passed or the disk is nearly full. Fails if the disk
 * stays so, since the rest of it is for the counts. */
gboolean fruit_archive_make_room (FruitArchive *self, GError **error);

/* Deletes what an earlier counting of this footage recorded and, with `and_edits`, keeps the next
 * from inheriting its labels. */
void fruit_archive_forget_footage (FruitArchive *self, const char *footage, gboolean and_edits);

FruitSegment *fruit_archive_begin (FruitArchive *self, const FruitSegmentLabel *label,
                                   GError **error);
/* Frees the segment, and deletes it if it was never shown. */
void fruit_archive_end (FruitArchive *self, FruitSegment *segment, double seconds);

/* Whether the segment has had its share of the budget. */
gboolean fruit_archive_is_segment_full (FruitArchive *self, const FruitSegment *segment);

void fruit_segment_show (FruitSegment *self);
