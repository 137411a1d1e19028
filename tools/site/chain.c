#include "site/chain.h"

#include "base/error.h"

#define FINISH_TIMEOUT (20 * GST_SECOND)

struct FruitChain {
  GstElement *pipeline;
  GstPad *inlet, *outlet; /* the second only if there is no sink */
  GstSegment segment;
  gboolean is_live, is_started;
  GstCaps *caps; /* NULL before a stream's first frame */
  GstSample *output;
};

static gboolean
answer_query (GstPad *pad, GstObject *parent, GstQuery *query)
{
  const FruitChain *self = gst_pad_get_element_private (pad);
  GstCaps *filter;

  switch (GST_QUERY_TYPE (query)) {
  case GST_QUERY_LATENCY:
    gst_query_set_latency (query, self->is_live, 0, GST_CLOCK_TIME_NONE);
    return TRUE;
  case GST_QUERY_CAPS: /* by default a pad would insist on the format that it has */
    gst_query_parse_caps (query, &filter);
    gst_query_set_caps_result (query, filter ? filter : GST_CAPS_ANY);
    return TRUE;
  default:
    return gst_pad_query_default (pad, parent, query);
  }
}

static GstFlowReturn
keep_output (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  FruitChain *self = gst_pad_get_element_private (pad);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (pad);

  g_clear_pointer (&self->output, gst_sample_unref);
  self->output = gst_sample_new (buffer, caps, NULL, NULL);
  gst_buffer_unref (buffer);
  return GST_FLOW_OK;
}

static GstPad *
new_pad (FruitChain *self, GstPadDirection direction)
{
  GstPad *pad = gst_object_ref_sink (gst_pad_new (NULL, direction));

  gst_pad_set_element_private (pad, self);
  gst_pad_set_query_function (pad, answer_query);
  if (direction == GST_PAD_SINK)
    gst_pad_set_chain_function (pad, keep_output);
  gst_pad_set_active (pad, TRUE);
  return pad;
}

FruitChain *
fruit_chain_new (const char *launch_line, GstClockTime epoch, GError **error)
{
  GstElement *pipeline =
      gst_parse_launch_full (launch_line, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);

  if (!pipeline)
    return NULL;

  FruitChain *self = g_new0 (FruitChain, 1);
  g_autoptr (GstPad) first = gst_bin_find_unlinked_pad (GST_BIN (pipeline), GST_PAD_SINK),
                     last = gst_bin_find_unlinked_pad (GST_BIN (pipeline), GST_PAD_SRC);

  self->pipeline = gst_object_ref_sink (pipeline);
  gst_element_set_start_time (pipeline, GST_CLOCK_TIME_NONE);
  gst_element_set_base_time (pipeline, epoch);
  gst_segment_init (&self->segment, GST_FORMAT_TIME);
  self->inlet = new_pad (self, GST_PAD_SRC);
  gst_pad_link_full (self->inlet, first, GST_PAD_LINK_CHECK_NOTHING);
  if (last) {
    self->outlet = new_pad (self, GST_PAD_SINK);
    gst_pad_link_full (last, self->outlet, GST_PAD_LINK_CHECK_NOTHING);
  }
  return self;
}

void
fruit_chain_free (FruitChain *self)
{
  gst_element_set_state (self->pipeline, GST_STATE_NULL);
  gst_object_unref (self->pipeline);
  gst_clear_object (&self->inlet);
  gst_clear_object (&self->outlet);
  gst_clear_caps (&self->caps);
  g_clear_pointer (&self->output, gst_sample_unref);
  g_free (self);
}

GstElement *
fruit_chain_get (FruitChain *self, const char *name)
{
  GstElement *element = gst_bin_get_by_name (GST_BIN (self->pipeline), name);

  gst_object_unref (element);
  return element;
}

/* Also empties the bus of everything else. */
static gboolean
check_bus (FruitChain *self, GstClockTime timeout, GError **error)
{
  g_autoptr (GstMessage) message = gst_bus_timed_pop_filtered (
      GST_ELEMENT_BUS (self->pipeline), timeout, GST_MESSAGE_ERROR | GST_MESSAGE_EOS);

  if (!message || GST_MESSAGE_TYPE (message) != GST_MESSAGE_ERROR)
    return TRUE;
  gst_message_parse_error (message, error, NULL);
  return FALSE;
}

gboolean
fruit_chain_start (FruitChain *self, GError **error)
{
  self->is_started =
      self->is_started ||
      gst_element_set_state (self->pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;
  return check_bus (self, 0, error) &&
         (self->is_started || fruit_fail (error, SETTING, "an element would not start"));
}

void
fruit_chain_set_timing (FruitChain *self, GstClockTime start, gboolean is_live)
{
  self->segment.start = start;
  self->is_live = is_live;
}

gboolean
fruit_chain_push (FruitChain *self, GstSample *frame, GError **error)
{
  GstCaps *caps = gst_sample_get_caps (frame);

  if (!fruit_chain_start (self, error))
    return FALSE;
  if (!self->caps)
    gst_pad_push_event (self->inlet, gst_event_new_stream_start ("chain"));
  if (!self->caps || !gst_caps_is_equal (caps, self->caps))
    gst_pad_push_event (self->inlet, gst_event_new_caps (caps));
  if (!self->caps)
    gst_pad_push_event (self->inlet, gst_event_new_segment (&self->segment));
  gst_caps_replace (&self->caps, caps);

  const GstFlowReturn flow =
      gst_pad_push (self->inlet, gst_buffer_ref (gst_sample_get_buffer (frame)));
  return check_bus (self, 0, error) &&
         (flow == GST_FLOW_OK ||
          fruit_fail (error, FORMAT, "a frame was refused: %s", gst_flow_get_name (flow)));
}

GstSample *
fruit_chain_take_output (FruitChain *self)
{
  return g_steal_pointer (&self->output);
}

GBytes *
fruit_chain_convert (FruitChain *self, GstSample *frame, GError **error)
{
  gpointer data;
  gsize size;

  if (!fruit_chain_push (self, frame, error))
    return NULL;

  g_autoptr (GstSample) output = fruit_chain_take_output (self);
  if (!output) {
    (void) fruit_fail (error, FORMAT, "the frame could not be converted");
    return NULL;
  }
  gst_buffer_extract_dup (gst_sample_get_buffer (output), 0, G_MAXSIZE, &data, &size);
  return g_bytes_new_take (data, size);
}

gboolean
fruit_chain_finish (FruitChain *self, GError **error)
{
  return !self->caps || !gst_pad_push_event (self->inlet, gst_event_new_eos ()) ||
         check_bus (self, self->outlet ? 0 : FINISH_TIMEOUT, error);
}

void
fruit_chain_restart (FruitChain *self)
{
  gst_pad_push_event (self->inlet, gst_event_new_flush_start ());
  gst_pad_push_event (self->inlet, gst_event_new_flush_stop (FALSE));
  gst_clear_caps (&self->caps);
}
