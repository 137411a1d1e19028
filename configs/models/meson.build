shipped_models = import('gnome').compile_resources('shipped-models', 'shipped-models.xml',
  c_name: 'fruit_shipped')
