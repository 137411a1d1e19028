/* For the benchmark. Each line of input is "x y width height PICTURE", and is answered with the
 * microseconds that GrabCut took and a digit for each pixel. */
#include <stdio.h>

#include "base/numbers.h"
#include "data/synth/grabcut.h"
#include "image/picture.h"

int
main (void)
{
  for (char line[4096]; fgets (line, sizeof line, stdin);) {
    g_auto (GStrv) words = g_strsplit (g_strchomp (line), " ", 5);
    g_autoptr (GdkPixbuf) picture = fruit_picture_load_within (words[4], 0, NULL);
    const int width = gdk_pixbuf_get_width (picture), height = gdk_pixbuf_get_height (picture);
    const FruitRect rectangle = { (int) fruit_parse_number (words[0]),
                                  (int) fruit_parse_number (words[1]),
                                  (int) fruit_parse_number (words[2]),
                                  (int) fruit_parse_number (words[3]) };
    const gint64 start = g_get_monotonic_time ();
    g_autofree guint8 *marks = fruit_grabcut_mark_rectangle (width, height, rectangle);

    fruit_grabcut (picture, marks, NULL);
    printf ("%" G_GINT64_FORMAT " ", g_get_monotonic_time () - start);
    for (int i = 0; i < width * height; i++)
      putchar ('0' + (marks[i] & FRUIT_MARK_OBJECT));
    putchar ('\n');
    (void) fflush (stdout);
  }
  return 0;
}
