#!/usr/bin/env bash
# rtsp.sh rtsp://CAMERA/STREAM [OUT.mp4]
# Counts the fruit that a network camera sees, and shows it in a window or records it until Ctrl-C.
set -euo pipefail
# shellcheck source=pipelines/common.sh
source "$(dirname "$0")/common.sh"

(($# == 1 || $# == 2)) || usage
choose_camera "$1"
run_pipeline live "${2:-}" "${camera[@]}"
