#include "commands.h"
#include "options.h"

gboolean
fruit_command_dashboard (GStrv *arguments, GError **error)
{
  return fruit_usage_fail (error, "this command is not built yet");
}
