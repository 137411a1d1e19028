#!/usr/bin/env bash
# rtsp-to-mqtt.sh rtsp://CAMERA/STREAM mqtt[s]://BROKER[/TOPIC] NAME OUT.mp4
# Records a network camera with its fruit marked, and sends its counts to a broker until Ctrl-C.
set -euo pipefail
# shellcheck source=pipelines/common.sh
source "$(dirname "$0")/common.sh"

(($# == 4)) || usage
publish=(location="$2" source="$3")
choose_camera "$1"
run_pipeline "$timing" "$4" "${camera[@]}"
