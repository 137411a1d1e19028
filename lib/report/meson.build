report = declare_dependency(dependencies: visual,
  link_with: static_library('report', 'annotate.c', 'record.c', dependencies: visual))
