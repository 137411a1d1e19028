#include "commands.h"
#include "dashboard/server.h"
#include "options.h"
#include "site/service.h"

gboolean
fruit_command_dashboard (GStrv *arguments, GError **error)
{
  g_auto (FruitOptions) options = { 0 };
  g_autofree char *listen = NULL, *password_file = NULL;
  g_auto (GStrv) hosts = NULL;
  const GOptionEntry entries[] = {
    { "listen", 0, 0, G_OPTION_ARG_STRING, &listen, "Default: " FRUIT_DEFAULT_LISTEN,
      "[ADDRESS:]PORT" },
    { "password-file", 0, 0, G_OPTION_ARG_FILENAME, &password_file,
      "Needed beyond this machine (default: the password in FRUITDET_PASSWORD)", "FILE" },
    { "host", 0, 0, G_OPTION_ARG_STRING_ARRAY, &hosts, "A further name by which it is reached",
      "NAME" },
    G_OPTION_ENTRY_NULL,
  };
  const FruitUsage usage = { "COUNTS.db", "Serves the yield dashboard of a count database.", 1, 1,
                             .entries = entries };

  if (!fruit_options_parse (&options, &usage, arguments, error) ||
      !fruit_dashboard_adopt_timezone (options.operands[0], error))
    return FALSE;

  FruitAccess *access =
      fruit_access_new (&(FruitAccessOptions){ listen, password_file, hosts }, error);
  g_autoptr (FruitDashboard) dashboard =
      access ? fruit_dashboard_start (options.operands[0], access, NULL, error) : NULL;

  return dashboard && fruit_service_run (NULL, NULL);
}
