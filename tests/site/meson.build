# Publishing, the camera supervisor and the dashboard.
