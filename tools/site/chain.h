/* A line of elements that its owner pushes frames through, on the owner's thread. It outlives any
 * one source, and an error in it is the owner's to handle and stops nothing else. */
#pragma once

#include <gst/gst.h>

typedef struct FruitChain FruitChain;

/* It starts with the first frame. A buffer's time is the system clock's less `epoch`. */
FruitChain *fruit_chain_new (const char *launch_line, GstClockTime epoch, GError **error);
void fruit_chain_free (FruitChain *self);

/* The chain's own, without a reference. */
GstElement *fruit_chain_get (FruitChain *self, const char *name);

/* Starts it now, to find out whether the elements accept their settings. */
gboolean fruit_chain_start (FruitChain *self, GError **error);

/* Before the first frame, or the first after a restart: the time that the elements see as 0, and
 * whether frames come in real time. */
void fruit_chain_set_timing (FruitChain *self, GstClockTime start, gboolean is_live);

gboolean fruit_chain_push (FruitChain *self, GstSample *frame, GError **error);

/* What last came out of an open end, or NULL. */
GstSample *fruit_chain_take_output (FruitChain *self);

/* Pushes a frame, and returns the bytes that come out for it. */
GBytes *fruit_chain_convert (FruitChain *self, GstSample *frame, GError **error);

/* Ends the stream, and waits until a sink has all of it. */
gboolean fruit_chain_finish (FruitChain *self, GError **error);

/* Readies it for a new stream, whether or not the last was finished. */
void fruit_chain_restart (FruitChain *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FruitChain, fruit_chain_free)
