project('cjson', 'c', version: '1.7.19', license: 'MIT', default_options: 'warning_level=0')

cjson_dep = declare_dependency(
  link_with: static_library('cjson', 'cJSON.c'),
  include_directories: '.',
)
