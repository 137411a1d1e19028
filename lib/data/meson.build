data = declare_dependency(dependencies: pictures,
  link_with: static_library('data',
    'cache.c', 'dataset.c', 'drafts.c', 'sequence.c', 'table.c', 'writer.c',
    dependencies: pictures))
