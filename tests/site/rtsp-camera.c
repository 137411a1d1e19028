/* rtsp-camera PORT LAUNCH-LINE [USER PASSWORD]: a network camera at rtsp://127.0.0.1:PORT/stream.
 */
#include <gst/rtsp-server/rtsp-server.h>

static void
demand_password (GstRTSPServer *server, GstRTSPMediaFactory *factory, const char *user,
                 const char *password)
{
  GstRTSPAuth *auth = gst_rtsp_auth_new ();

  gst_rtsp_auth_add_basic (
      auth, gst_rtsp_auth_make_basic (user, password),
      gst_rtsp_token_new (GST_RTSP_TOKEN_MEDIA_FACTORY_ROLE, G_TYPE_STRING, "viewer", NULL));
  gst_rtsp_server_set_auth (server, auth);
  gst_rtsp_media_factory_add_role (factory, "viewer", GST_RTSP_PERM_MEDIA_FACTORY_ACCESS,
                                   G_TYPE_BOOLEAN, TRUE, GST_RTSP_PERM_MEDIA_FACTORY_CONSTRUCT,
                                   G_TYPE_BOOLEAN, TRUE, NULL);
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  g_assert (argc == 3 || argc == 5);

  GstRTSPServer *server = gst_rtsp_server_new ();
  GstRTSPMediaFactory *factory = gst_rtsp_media_factory_new ();

  gst_rtsp_server_set_address (server, "127.0.0.1");
  gst_rtsp_server_set_service (server, argv[1]);
  gst_rtsp_media_factory_set_launch (factory, argv[2]);
  if (argc == 5)
    demand_password (server, factory, argv[3], argv[4]);
  gst_rtsp_mount_points_add_factory (gst_rtsp_server_get_mount_points (server), "/stream", factory);
  if (!gst_rtsp_server_attach (server, NULL))
    return 1;
  g_printerr ("ready\n");
  g_main_loop_run (g_main_loop_new (NULL, FALSE));
  return 0;
}
