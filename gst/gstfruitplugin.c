#include "gstfruitcount.h"
#include "gstfruitdet.h"
#include "gstfruitoverlay.h"
#include "gstfruitpublish.h"
#include "gstfruittestsrc.h"
#include "gstfruittrack.h"

#define PACKAGE "fruitdet"

static gboolean
plugin_init (GstPlugin *plugin)
{
  gst_fruit_meta_register ();
  return gst_element_register (plugin, "fruitdet", GST_RANK_NONE, GST_TYPE_FRUIT_DET) &&
         gst_element_register (plugin, "fruittrack", GST_RANK_NONE, GST_TYPE_FRUIT_TRACK) &&
         gst_element_register (plugin, "fruitcount", GST_RANK_NONE, GST_TYPE_FRUIT_COUNT) &&
         gst_element_register (plugin, "fruitpublish", GST_RANK_NONE, GST_TYPE_FRUIT_PUBLISH) &&
         gst_element_register (plugin, "fruitoverlay", GST_RANK_NONE, GST_TYPE_FRUIT_OVERLAY) &&
         gst_element_register (plugin, "fruittestsrc", GST_RANK_NONE, GST_TYPE_FRUIT_TEST_SRC);
}

GST_PLUGIN_DEFINE (GST_VERSION_MAJOR, GST_VERSION_MINOR, fruitdet,
                   "Finds, follows and counts fruit", plugin_init, FRUIT_VERSION, "MIT/X11",
                   PACKAGE, "Unknown package origin")
