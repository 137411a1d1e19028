#include "site/site.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "report/store.h"
#include "site/log.h"

struct FruitSite {
  const FruitSiteConfig *config;
  int lock;
  FruitArchive *archive;
  GPtrArray *cameras;
  gboolean is_held_up; /* records are waiting */
};

static gboolean
store_settings (const FruitSiteConfig *config, sqlite3 *db, GError **error)
{
  gboolean ok =
      fruit_sql_run (db, error, "REPLACE INTO settings VALUES ('name', ?), ('timezone', ?)", "ss",
                     config->name, config->timezone);

  for (guint i = 0; ok && i < config->blocks->len; i++) {
    const FruitBlockConfig *block = &g_array_index (config->blocks, FruitBlockConfig, i);

    ok = fruit_sql_run (db, error,
                        "INSERT INTO blocks VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET "
                        "fruit = ifnull (?2, fruit), rows = ifnull (?3, rows), "
                        "hectares = ifnull (?4, hectares), fruit_mass = ifnull (?5, fruit_mass)",
                        "ssddd", block->name, block->fruit, block->rows, block->hectares,
                        block->fruit_mass);
  }
  return ok;
}

/* Passes that a kill or a power cut left open keep their count so far. */
static gboolean
close_old_passes (const FruitSiteConfig *config, sqlite3 *db, GError **error)
{
  gboolean ok = TRUE;

  for (guint i = 0; ok && i < config->cameras->len; i++)
    ok = fruit_sql_run (db, error,
                        "UPDATE passes SET finished = 1, complete = complete AND kind != 'moving' "
                        "WHERE NOT finished AND source = ? AND footage IS NULL",
                        "s", g_array_index (config->cameras, FruitCameraConfig, i).name);
  return ok;
}

/* On a full disk the cameras must still start, since only they can make room. */
static void
prepare_database (const FruitSiteConfig *config, gboolean is_resuming)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (sqlite3) db = fruit_store_open (config->database, FALSE, &error);

  if (db && fruit_sql_begin (db, &error))
    fruit_sql_end (db,
                   store_settings (config, db, &error) &&
                       (!is_resuming || close_old_passes (config, db, &error)),
                   &error);
  if (error)
    fruit_log (NULL, "%s", error->message);
}

static gboolean
lock_folder (FruitSite *self, GError **error)
{
  const char *folder = self->config->folder;

  self->lock = open (folder, O_RDONLY | O_CLOEXEC);
  return flock (self->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK ||
         fruit_fail (error, SETTING, "%s: another fruitdet is running this site", folder);
}

static FruitSite *
open_site (const FruitSiteConfig *config, gboolean runs_cameras, GError **error)
{
  g_autoptr (FruitSite) self = g_new (FruitSite, 1);

  *self = (FruitSite){ config, -1, .cameras = g_ptr_array_new () };
  if (g_mkdir_with_parents (config->folder, 0750) != 0) {
    (void) fruit_fail (error, SETTING, "%s: %s", config->folder, g_strerror (errno));
    return NULL;
  }
  if (runs_cameras && !lock_folder (self, error))
    return NULL;
  self->archive =
      fruit_archive_new (config->database, (gint64) (config->budget_gigabytes * 1e9), error);
  if (!self->archive)
    return NULL;
  if (runs_cameras)
    fruit_archive_recover (self->archive);
  prepare_database (config, runs_cameras);
  return g_steal_pointer (&self);
}

static gboolean
add_camera (FruitSite *self, const FruitCameraConfig *config, const GPtrArray *footage,
            GError **error)
{
  FruitCamera *camera = fruit_camera_new (self->config, config, footage, self->archive, error);

  if (camera)
    g_ptr_array_add (self->cameras, camera);
  return camera != NULL;
}

FruitSite *
fruit_site_start (const FruitSiteConfig *config, GError **error)
{
  g_autoptr (FruitSite) self = open_site (config, TRUE, error);

  for (guint i = 0; self && i < config->cameras->len; i++) {
    if (!add_camera (self, &g_array_index (config->cameras, FruitCameraConfig, i), NULL, error))
      return NULL;
  }
  return g_steal_pointer (&self);
}

FruitSite *
fruit_site_import (const FruitSiteConfig *config, const FruitCameraConfig *camera,
                   const GPtrArray *footage, GError **error)
{
  g_autoptr (FruitSite) self = open_site (config, FALSE, error);

  return self && add_camera (self, camera, footage, error) ? g_steal_pointer (&self) : NULL;
}

static gpointer
free_camera (gpointer camera)
{
  fruit_camera_free (camera);
  return NULL;
}

void
fruit_site_free (FruitSite *self)
{
  g_autofree GThread **threads = g_new (GThread *, self->cameras->len);

  /* Together, since each may wait some seconds for its broker. */
  for (guint i = 0; i < self->cameras->len; i++)
    threads[i] = g_thread_new ("closing", free_camera, self->cameras->pdata[i]);
  for (guint i = 0; i < self->cameras->len; i++)
    g_thread_join (threads[i]);
  g_ptr_array_unref (self->cameras);
  g_clear_pointer (&self->archive, fruit_archive_free);
  if (self->lock >= 0)
    close (self->lock);
  g_free (self);
}

const GPtrArray *
fruit_site_get_cameras (const FruitSite *self)
{
  return self->cameras;
}

gboolean
fruit_site_poll (FruitSite *self)
{
  gboolean is_at_work = FALSE, is_held_up = FALSE;
  FruitCameraStatus status;

  for (guint i = 0; i < self->cameras->len; i++) {
    const char *trouble = status.analysis.publishing.trouble;

    fruit_camera_get_status (self->cameras->pdata[i], &status);
    is_at_work |= status.state < FRUIT_CAMERA_FINISHED;
    if (*trouble && !is_held_up && !self->is_held_up)
      fruit_log (NULL, "Records are waiting: %s", trouble);
    is_held_up |= *trouble != '\0';
  }
  if (self->is_held_up && !is_held_up)
    fruit_log (NULL, "Records are flowing again");
  self->is_held_up = is_held_up;
  return is_at_work;
}

gboolean
fruit_site_check_outcome (FruitSite *self, GError **error)
{
  FruitCameraStatus status;

  for (guint i = 0; i < self->cameras->len; i++) {
    fruit_camera_get_status (self->cameras->pdata[i], &status);
    if (status.state == FRUIT_CAMERA_FAILED || status.analysis.is_unsaved)
      return fruit_fail (error, FORMAT, "not all of %s could be counted", status.name);
  }
  return TRUE;
}
