/* The subcommands. `arguments` starts with the program's name, and is theirs to change. */
#pragma once

#include <glib.h>

gboolean fruit_command_detect (GStrv *arguments, GError **error);
gboolean fruit_command_eval (GStrv *arguments, GError **error);
gboolean fruit_command_track (GStrv *arguments, GError **error);
gboolean fruit_command_run (GStrv *arguments, GError **error);
gboolean fruit_command_dashboard (GStrv *arguments, GError **error);
gboolean fruit_command_train (GStrv *arguments, GError **error);
gboolean fruit_command_synth (GStrv *arguments, GError **error);
gboolean fruit_command_calibrate (GStrv *arguments, GError **error);
gboolean fruit_command_export (GStrv *arguments, GError **error);
gboolean fruit_command_info (GStrv *arguments, GError **error);
gboolean fruit_command_bench (GStrv *arguments, GError **error);
