#pragma once

/* Seconds between frames whose times tell nothing. */
#define FRUIT_DEFAULT_FRAME_INTERVAL (1 / 30.0f)
