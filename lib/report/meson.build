report = declare_dependency(dependencies: visual,
  link_with: static_library('report', 'annotate.c', 'csv.c', 'datetime.c', 'record.c',
    dependencies: visual))

sqlite = dependency('sqlite3', version: '>= 3.35')
publishing = declare_dependency(dependencies: [report, sqlite],
  link_with: static_library('publishing',
    'broker.c', 'mqtt.c', 'publisher.c', 'sql.c', 'store.c', 'textfile.c',
    import('gnome').compile_resources('report-resources', 'resources.xml', c_name: 'fruit_report'),
    dependencies: [report, sqlite, dependency('libmosquitto', version: '>= 2.0')]))
