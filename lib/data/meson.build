data = declare_dependency(dependencies: pictures,
  link_with: static_library('data', 'dataset.c', 'sequence.c', 'table.c', dependencies: pictures))
