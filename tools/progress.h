/* A progress bar on standard error, if that is a terminal. Any thread may call these. */
#pragma once

/* `share` is from 0 to 1. */
void fruit_progress_show (const char *what, double share);

/* Before anything else is printed. */
void fruit_progress_hide (void);
