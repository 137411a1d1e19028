#!/usr/bin/env bash
# demo.sh [VIDEO|PICTURE]: installs, builds, and counts the fruit in a file or in the test orchard.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source "$(dirname "$0")/scripts/setup.sh"

if (($# > 1)) || [[ $# == 1 && ! -f $1 ]]; then
  echo "Usage: $0 [VIDEO|PICTURE], which is one existing file" >&2
  exit 2
fi

# shellcheck disable=SC2119
install_packages
build build product

out=$root/demo-output
input=${1:-$root/build/test-orchard.mp4}
truth=
if (($# == 0)); then
  echo "Filming the test orchard"
  truth=$(GST_PLUGIN_PATH=$root/build/gst gst-launch-1.0 --messages \
    fruittestsrc num-buffers=300 shake=0.005 ! video/x-raw,format=I420 \
    ! x264enc speed-preset=ultrafast pass=qual bitrate=100000 ! mp4mux ! filesink location="$input" |
    sed -n 's/.*true-total=(int)\([0-9]*\).*/\1/p')
fi

name=$(basename "$input")
counts=$out/${name%.*}.jsonl
mkdir -p "$out"
touch "$root/build/demo-started"
"$root/build/tools/fruitdet" detect --json --out "$out" -- "$input" >"$counts"

# A picture has a count, and a video a total as well.
last=$(tail -n 1 "$counts")
[[ $last =~ \"total\":([0-9]+|null), || $last =~ \"count\":([0-9]+), ]]
total=${BASH_REMATCH[1]}
echo "Annotated: $(find "$out" -type f -newer "$root/build/demo-started" ! -name '*.jsonl')"
echo "Counts:    $counts"
echo "Total:     ${total/null/unknown}${truth:+ (true total: $truth)}"
