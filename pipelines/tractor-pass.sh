#!/usr/bin/env bash
# tractor-pass.sh CAMERA COUNTS.db BLOCK ROW SIDE [OUT.mp4]
# Counts one side of one row into a database. Start it before the first tree, and press Ctrl-C after
# the last. CAMERA is an RTSP address, /dev/videoN or a video file.
set -euo pipefail
# shellcheck source=pipelines/common.sh
source "$(dirname "$0")/common.sh"

(($# == 5 || $# == 6)) || usage
publish=(location="$2" block="$3" row="$4" side="$5")
choose_camera "$1"
COUNT="mode=moving ${COUNT:-}" VIDEO_SINK=${VIDEO_SINK:-fakesink} \
  run_pipeline "$timing" "${6:-}" "${camera[@]}"
