#!/usr/bin/env bash
# usb-camera.sh /dev/videoN [OUT.mp4]
# Counts the fruit that a USB camera sees, and shows it in a window or records it until Ctrl-C.
set -euo pipefail
# shellcheck source=pipelines/common.sh
source "$(dirname "$0")/common.sh"

(($# == 1 || $# == 2)) || usage
run_pipeline live "${2:-}" v4l2src device="$1" ! decodebin
