#include <stdio.h>

#include "base/cpu.h"
#include "base/json.h"
#include "commands.h"
#include "engine/engine.h"
#include "machine.h"
#include "options.h"

static void
print_json (const FruitModel *model, double gmac, const char *cpu)
{
  g_autoptr (GString) json = g_string_new ("{\"model\":");

  fruit_json_append_string (json, model->name);
  for (int i = 0; i < model->n_classes; i++)
    fruit_json_append_string (g_string_append (json, i ? "," : ",\"classes\":["),
                              model->classes[i]);
  fruit_json_append_string (g_string_append (json, "],\"cpu\":"), cpu);
  printf (
      "%s,\"format\":\"%s\",\"threshold\":%g,\"input_size\":%d,\"parameters\":%zu,\"gmac\":%.3f,"
      "\"calibrated\":%s,\"isa\":\"%s\",\"precision\":\"%s\"}\n",
      json->str, FRUIT_MODEL_FORMAT, model->threshold, model->input_size,
      fruit_graph_count_weights (model->graph), gmac, model->calibrated ? "true" : "false",
      fruit_isa_name (fruit_isa_choose ()),
      fruit_precision_name (fruit_precision_for_model (FRUIT_PRECISION_AUTO, model)));
}

static void
print_text (const FruitOptions *options, const FruitModel *model, double gmac, const char *cpu)
{
  const FruitGraph *graph = model->graph;
  g_autofree char *classes = g_strjoinv (", ", model->classes);

  printf ("Model       %s (%s)\nClasses     %s\nThreshold   %g\nInput size  %d\n", model->name,
          FRUIT_MODEL_FORMAT, classes, model->threshold, model->input_size);
  printf ("Size        %.2f M parameters, %.2f GMAC at %dx%d\n",
          (double) fruit_graph_count_weights (graph) / 1e6, gmac, options->width, options->height);
  for (const FruitHead *head = graph->heads; head < graph->heads + graph->n_heads; head++) {
    printf ("Head        %s: stride %d, anchors", head->name, graph->nodes[head->node].reduction);
    for (int i = 0; i < head->n_anchors; i++)
      printf (" %gx%g", head->anchors[i][0], head->anchors[i][1]);
    putchar ('\n');
  }
  printf ("Ranges      %s\n", model->calibrated ? "calibrated" : "estimated from its norms");
  printf ("CPU         %s\nRuns as     %s on %s\n", cpu,
          fruit_precision_name (fruit_precision_for_model (FRUIT_PRECISION_AUTO, model)),
          fruit_isa_name (fruit_isa_choose ()));
}

gboolean
fruit_command_info (GStrv *arguments, GError **error)
{
  g_auto (FruitOptions) options = { 0 };
  const FruitUsage usage = { "[MODEL]", "Describes a model, and how it runs on this CPU.", 0, 1,
                             FRUIT_TAKES_MODEL | FRUIT_TAKES_SIZE | FRUIT_TAKES_JSON };

  if (!fruit_options_parse (&options, &usage, arguments, error))
    return FALSE;

  g_autoptr (FruitModel) model = options.operands[0] ? fruit_model_open (options.operands[0], error)
                                                     : fruit_model_ref (options.model);
  if (!model)
    return FALSE;

  g_autofree char *cpu = fruit_machine_describe ();
  const double gmac = fruit_graph_count_macs (model->graph, options.width, options.height) / 1e9;
  if (options.json)
    print_json (model, gmac, cpu);
  else
    print_text (&options, model, gmac, cpu);
  return TRUE;
}
