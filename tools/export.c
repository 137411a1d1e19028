#include "base/file.h"
#include "base/numbers.h"
#include "commands.h"
#include "inputs.h"
#include "model/onnx.h"
#include "options.h"

gboolean
fruit_command_export (GStrv *arguments, GError **error)
{
  g_auto (FruitOptions) options = { 0 };
  const FruitUsage usage = { "OUT.onnx",
                             "Writes the network, from RGB in [0, 1] to the heads' raw maps.", 1, 1,
                             FRUIT_TAKES_MODEL | FRUIT_TAKES_SIZE };

  if (!fruit_options_parse (&options, &usage, arguments, error))
    return FALSE;

  if (options.model->stages)
    return fruit_usage_fail (error,
                             "%s is a cascade, whose pyramid and stages are no one ONNX graph",
                             options.model->name);

  const char *out = options.operands[0];
  const int width = fruit_round_up (options.width, FRUIT_INPUT_ALIGNMENT),
            height = fruit_round_up (options.height, FRUIT_INPUT_ALIGNMENT);
  if (width != options.width || height != options.height)
    return fruit_usage_fail (error, "--size needs multiples of %d, such as %dx%d",
                             FRUIT_INPUT_ALIGNMENT, width, height);
  /* An easy slip is to name the model here, and not after --model. */
  if (fruit_path_has_ending (out, (const char *[]){ "safetensors", NULL }) ||
      fruit_paths_are_same (out, options.model->name))
    return fruit_usage_fail (
        error, "'%s' is the file to write; the model to read goes after --model", out);

  g_autoptr (GBytes) file = fruit_model_to_onnx (options.model, width, height);
  return fruit_file_write (out, file, error);
}
