gstreamer = [
  dependency('gstreamer-base-1.0', version: '>= 1.20'),
  dependency('gstreamer-video-1.0'),
]

elements_library = static_library('elements',
  'gstfruitcount.c', 'gstfruitdet.c', 'gstfruitfilter.c', 'gstfruitmeta.c', 'gstfruitoverlay.c',
  'gstfruitplugin.c', 'gstfruitpublish.c', 'gstfruittestsrc.c', 'gstfruittrack.c',
  c_args: '-DFRUIT_AUTHORS="The fruitdet authors"',
  dependencies: [publishing, gstreamer])
elements = declare_dependency(link_with: elements_library, dependencies: [publishing, gstreamer],
  include_directories: include_directories('.'))

plugin = shared_library('gstfruitdet',
  link_whole: elements_library,
  dependencies: [publishing, gstreamer],
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0')

meson.add_devenv({'GST_PLUGIN_PATH': meson.current_build_dir()}, method: 'prepend')
