subdir('models')

shipped_configs = import('gnome').compile_resources('shipped-configs', 'shipped-configs.xml',
  c_name: 'fruit_configs')
