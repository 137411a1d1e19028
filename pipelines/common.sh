# shellcheck shell=bash
# What the pipelines share. Each script gives a source of raw video, and this does the rest.
#
#   DETECT, COUNT   properties for fruitdet and fruitcount, such as DETECT="classes=apple"
#   VIDEO_SINK      the window (default: autovideosink)

built=$(dirname "${BASH_SOURCE[0]}")/../build/gst
export GST_PLUGIN_PATH=${GST_PLUGIN_PATH:-$built}

usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
  exit 2
}

# run_pipeline live|file OUT SOURCE...: to a window if OUT is empty, and otherwise to that MP4.
run_pipeline() {
  local timing=$1 out=$2 detect count ending
  shift 2
  read -ra detect <<<"${DETECT:-}"
  read -ra count <<<"${COUNT:-}"

  if [[ -z $out${VIDEO_SINK:-}${DISPLAY:-}${WAYLAND_DISPLAY:-} ]]; then
    echo "There is no display for a window; name an MP4 to record to" >&2
    exit 1
  elif [[ -z $out ]]; then
    ending=(videoconvert ! "${VIDEO_SINK:-autovideosink}")
  elif [[ -e $out ]]; then
    echo "$out exists; choose another name" >&2
    exit 1
  else
    local encoder=(x264enc speed-preset=veryfast pass=qual bitrate=100000)
    [[ $timing == file ]] || encoder+=(tune=zerolatency key-int-max=30)
    # x264 needs even sides, and fragments keep the file playable if the process is killed.
    ending=(videoconvert ! videoscale add-borders=false
      ! "video/x-raw,format=I420,width=[2,16384,2],height=[2,16384,2]"
      ! "${encoder[@]}" ! h264parse ! mp4mux fragment-duration=1000 ! filesink location="$out")
  fi

  # Ctrl-C is for gst-launch, which ends the file; the count that follows it must still be printed.
  gst-launch-1.0 --eos-on-shutdown --messages "$@" \
    ! videoconvert ! videoflip video-direction=auto ! queue \
    ! fruitdet "${detect[@]}" ! fruittrack ! fruitcount message-interval=1 "${count[@]}" \
    ! fruitoverlay ! queue ! "${ending[@]}" |
    (trap '' INT && sed -un 's/.*(element): \(fruit.*\), labels=.*/\1/p')
}
