#include "data/synth/export.h"

#include "base/file.h"
#include "base/numbers.h"
#include "data/synth/batch.h"
#include "data/writer.h"
#include "image/picture.h"

#define NOTE "Synthetic scenes from fruitdet: pasted fruit are labelled by their outlines."
#define SCENES_PER_VAL_SCENE 10

typedef struct {
  FruitComposer *composer;
  const FruitSceneExport *export;
  guint first_val_scene;
} Writer;

static gboolean
write_picture (gpointer data, guint index, GError **error)
{
  const Writer *self = data;
  const char *folder = self->export->folder;
  const guint scene = index / FRUIT_N_NOISES;
  g_autoptr (GArray) labels = g_array_new (FALSE, FALSE, sizeof (FruitLabel));
  g_autoptr (GdkPixbuf) picture = fruit_composer_draw (self->composer, index, labels, error);

  if (!picture)
    return FALSE;

  g_autofree char *name =
      g_strdup_printf ("%s/%06u-%s", scene < self->first_val_scene ? "train" : "val", scene,
                       fruit_noise_name (index % FRUIT_N_NOISES));
  g_autofree char *path = g_strdup_printf ("%s/images/%s.jpg", folder, name);
  g_autofree char *rows_name = g_strdup_printf ("labels/%s.txt", name);
  g_autofree char *shares_name = g_strdup_printf ("hidden/%s.txt", name);
  g_autofree char *rows = fruit_yolo_format_rows (labels);
  g_autofree char *shares = fruit_yolo_format_hidden (labels);

  self->export->show_progress (folder, (double) index / self->export->n_pictures);
  return fruit_path_make_parents (path, error) && fruit_picture_save (picture, path, error) &&
         fruit_folder_add_text (folder, rows_name, rows, error) &&
         fruit_folder_add_text (folder, shares_name, shares, error);
}

gboolean
fruit_scenes_export (FruitComposer *composer, const FruitSceneExport *export, GError **error)
{
  /* Whole scenes, since pictures held out at random would have their noisy twins in training. */
  const guint n_scenes = fruit_divide_up ((int) export->n_pictures, FRUIT_N_NOISES),
              n_val = export->has_val ? n_scenes / SCENES_PER_VAL_SCENE : 0;
  g_autofree char *config = fruit_yolo_format_config (
      fruit_composer_get_classes (composer), "images/train", n_val ? "images/val" : NULL, NOTE);

  /* data.yaml comes last, so that half a set does not pass for a whole one. */
  return fruit_batch_run (export->n_pictures, export->threads, write_picture,
                          &(Writer){ composer, export, n_scenes - n_val }, error) &&
         fruit_folder_add_text (export->folder, "data.yaml", config, error);
}
