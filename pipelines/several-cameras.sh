#!/usr/bin/env bash
# several-cameras.sh LOCATION NAME=CAMERA...
# Counts several cameras in one process, which share one model and one database, file or broker.
# Each is an RTSP address, /dev/videoN or a video file. One that fails stops them all: cameras that
# must reconnect by themselves are for 'fruitdet run'.
set -euo pipefail
# shellcheck source=pipelines/common.sh
source "$(dirname "$0")/common.sh"

(($# >= 2)) || usage
read -ra detect <<<"${DETECT:-}"
read -ra count <<<"${COUNT:-}"
read -ra publish <<<"${PUBLISH:-}"
branches=()
for pair in "${@:2}"; do
  [[ $pair =~ ^[^/=]+= ]] || usage
  choose_camera "${pair#*=}"
  branches+=("${camera[@]}" ! videoconvert ! videoflip video-direction=auto ! "${queue[@]}"
    ! fruitdet "${detect[@]}" ! fruittrack ! fruitcount message-interval=-1 "${count[@]}"
    ! fruitpublish location="$1" source="${pair%%=*}" "${publish[@]}" ! fakesink)
done
launch "${branches[@]}"
