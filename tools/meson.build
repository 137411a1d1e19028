command = executable('fruitdet',
  'bench.c', 'calibrate.c', 'detect.c', 'eval.c', 'export.c', 'info.c', 'inputs.c', 'machine.c',
  'main.c', 'options.c', 'progress.c', 'track.c', 'video.c',
  dependencies: [offline, elements],
  install: true)
alias_target('product', command, plugin, libfruitdet)
