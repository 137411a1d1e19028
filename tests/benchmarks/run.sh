#!/usr/bin/env bash
# run.sh [PART]...: installs the peers, and times everything side by side.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/../../scripts/setup.sh"

# The peers report on their users unless told not to; OpenVINO takes CI as being told.
export CI=true NNCF_CI=1 ORT_DISABLE_TELEMETRY=1 YOLO_OFFLINE=true YOLO_AUTOINSTALL=false
export YOLO_VERBOSE=false YOLO_CONFIG_DIR=$root/build PYTHONPATH=$root/tests/reference

install_packages ffmpeg time libgl1 g++ >&2
build build all >&2
bin=$("$root/tests/reference/environment.sh" openvino nncf ncnn pnnx onnx onnxslim ultralytics \
  opencv-python-headless)
exec "$bin/python" "$root/tests/benchmarks/main.py" "$@"
