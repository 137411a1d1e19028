subdir('site')

command = executable('fruitdet',
  'bench.c', 'calibrate.c', 'detect.c', 'eval.c', 'export.c', 'info.c', 'inputs.c', 'machine.c',
  'main.c', 'options.c', 'progress.c', 'synth.c', 'track.c', 'train.c', 'video.c',
  dependencies: [train, elements, site],
  install: true)
alias_target('product', command, plugin, libfruitdet)
