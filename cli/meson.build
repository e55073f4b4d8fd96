gravane_command = executable(
  'gravane',
  'check.c',
  'convert.c',
  'demo.c',
  'demo_graph_kernel.c',
  'devices.c',
  'gram.c',
  'graph_input.c',
  'invocation.c',
  'main.c',
  'options.c',
  'terminal.c',
  dependencies: [cases, gravane, dependency('libcjson')],
  # Finds the installed library under any prefix.
  install_rpath: get_option('prefix') / get_option('libdir'),
  install: true,
)
