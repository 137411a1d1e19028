#!/usr/bin/env bash
# file.sh VIDEO [OUT.mp4]
# Counts the fruit in a video file, and shows it in a window or records it.
set -euo pipefail
# shellcheck source=pipelines/common.sh
source "$(dirname "$0")/common.sh"

(($# == 1 || $# == 2)) || usage
run_pipeline file "${2:-}" filesrc location="$1" ! decodebin
