/* Grad-CAM: where a head looked to find its fruit. */
#pragma once

#include <gdk-pixbuf/gdk-pixbuf.h>

#include "detect/view.h"

/* A picture for each head: the view's input in grey, glowing where that head's last features raise
 * its confidence in the cells over `threshold`. The model is not a cascade. */
GPtrArray *fruit_explain (const FruitView *view, float threshold, GError **error);
