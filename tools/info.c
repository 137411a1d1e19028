#include <stdio.h>

#include "base/cpu.h"
#include "base/json.h"
#include "base/numbers.h"
#include "commands.h"
#include "detect/pyramid.h"
#include "machine.h"
#include "options.h"

static gsize
count_weights (const FruitModel *model)
{
  gsize total = model->graph ? fruit_graph_count_weights (model->graph) : 0;

  for (int i = 0; model->stages && i < model->stages->n_stages; i++)
    total += count_weights (model->stage_models[i]);
  return total;
}

/* For a cascade, the first stage's over its pyramid. The others' depend on the picture. */
static double
count_macs (const FruitModel *model, int width, int height)
{
  if (!model->stages)
    return fruit_graph_count_macs (model->graph, width, height);

  const float scale = fruit_pyramid_first_scale (model);
  return count_macs (model->stage_models[0], width, height) * scale * scale /
         (1 - fruit_square (model->stages->pyramid_step));
}

static void
print_parts (const FruitModel *model)
{
  const FruitGraph *graph = model->graph;

  for (int i = 0; model->stages && i < model->stages->n_stages; i++)
    printf ("Stage       %s: windows of %d pixels, %zu parameters\n", model->stages->stages[i].name,
            model->stage_models[i]->graph->window, count_weights (model->stage_models[i]));
  if (!graph)
    return;
  for (const FruitHead *head = graph->heads; head < graph->heads + graph->n_heads; head++) {
    printf ("Head        %s: stride %d, anchors", head->name, graph->nodes[head->node].reduction);
    for (int i = 0; i < head->n_anchors; i++)
      printf (" %gx%g", head->anchors[i][0], head->anchors[i][1]);
    putchar ('\n');
  }
  printf ("Ranges      %s\n", model->calibrated ? "calibrated" : "estimated from its norms");
}

static void
print_json (const FruitModel *model, double gmac, const char *cpu)
{
  g_autoptr (GString) json = g_string_new ("{\"model\":");

  fruit_json_append_string (json, model->name);
  for (int i = 0; i < model->n_classes; i++)
    fruit_json_append_string (g_string_append (json, i ? "," : ",\"classes\":["),
                              model->classes[i]);
  fruit_json_append_string (g_string_append (json, "],\"cpu\":"), cpu);
  printf ("%s,\"kind\":\"%s\",\"format\":\"%s\",\"threshold\":%g,\"input_size\":%d,\"parameters\":%"
          "zu,\"gmac\":%.3f,"
          "\"calibrated\":%s,\"isa\":\"%s\",\"precision\":\"%s\"}\n",
          json->str, model->stages ? "cascade" : "one-stage", FRUIT_MODEL_FORMAT, model->threshold,
          model->input_size, count_weights (model), gmac, model->calibrated ? "true" : "false",
          fruit_isa_name (fruit_isa_choose ()),
          fruit_precision_name (fruit_precision_resolve (FRUIT_PRECISION_AUTO, model)));
}

static void
print_text (const FruitOptions *options, const FruitModel *model, double gmac, const char *cpu)
{
  g_autofree char *classes = g_strjoinv (", ", model->classes);

  printf ("Model       %s (%s)\nClasses     %s\nThreshold   %g\nInput size  %d\n", model->name,
          FRUIT_MODEL_FORMAT, classes, model->threshold, model->input_size);
  printf ("Size        %.2f M parameters, %.2f GMAC at %dx%d\n",
          (double) count_weights (model) / 1e6, gmac, options->width, options->height);
  print_parts (model);
  printf ("CPU         %s\nRuns as     %s on %s\n", cpu,
          fruit_precision_name (fruit_precision_resolve (FRUIT_PRECISION_AUTO, model)),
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
  const double gmac = count_macs (model, options.width, options.height) / 1e9;
  if (options.json)
    print_json (model, gmac, cpu);
  else
    print_text (&options, model, gmac, cpu);
  return TRUE;
}
