lib_includes = include_directories('.', 'include')

# Each instruction set: its engine kernels, and the flags that they and the scaler's rows get.
instruction_sets = {'generic': ['generic.c', []]}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mfma']
  instruction_sets += {
    'avx2': ['avx2.c', avx2],
    'avx_vnni': ['avx2.c', avx2 + ['-mavxvnni']],
    'avx512': ['avx512.c', avx2 + ['-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vnni']],
  }
elif host_machine.cpu_family() == 'aarch64'
  instruction_sets += {
    'neon': ['neon.c', []],
    'neon_dot': ['neon.c', ['-march=armv8.2-a+dotprod']],
  }
endif

kernel_sets = []
foreach name, isa : instruction_sets
  kernel_sets += static_library('kernels-' + name, 'engine/kernels' / isa[0],
    c_args: isa[1] + ['-ffp-contract=fast', '-DFRUIT_ISA_SUFFIX=' + name],
    include_directories: lib_includes)
endforeach

core_dependencies = [libm, gio, json_glib, dependency('yaml-0.1'), dependency('openblas')]
core_library = static_library('core', shipped_models,
  files(
    'base/cpu.c', 'base/error.c', 'base/file.c', 'base/grid.c', 'base/json.c', 'base/numbers.c',
    'base/pool.c', 'base/yaml.c',
    'model/config.c', 'model/graph.c', 'model/model.c', 'model/registry.c', 'model/safetensors.c',
    'engine/engine.c', 'engine/kernels/kernels.c', 'engine/pack.c', 'engine/plan.c',
    'engine/portable.c', 'engine/schedule.c', 'engine/tuned.c',
  ),
  include_directories: [lib_includes, include_directories('../configs/models')],
  dependencies: core_dependencies,
  link_whole: kernel_sets)
