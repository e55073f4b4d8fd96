scenarios = declare_dependency(
  link_with: static_library(
    'scenarios',
    '../files/scratch.c',
    'input_files.c',
    'inputs.c',
    'scenarios/core.c',
    'scenarios/files.c',
    'scenarios/gnn.c',
    'scenarios/graph_kernel.c',
    'scenarios/large_graphs.c',
    'scenarios/message_passing.c',
    'scenarios/moments.c',
    'scenarios/scenarios.c',
    'scenarios/sets.c',
    'trial.c',
    include_directories: private_includes,
    dependencies: test_dependencies,
    override_options: 'optimization=1',
  ),
)

suites += {'faults/threads': {'dependencies': scenarios, 'native': true}}

# The injector replaces glibc's functions, which a sanitizer calls before it is ready.
if compiler.has_function('mallinfo2')
  injector = declare_dependency(
    link_whole: static_library(
      'injector',
      'device.c',
      'heap.c',
      'injector.c',
      'system.c',
      c_args: ['-fno-sanitize=all', '-fno-builtin-malloc', '-fno-builtin-calloc'],
      include_directories: private_includes,
      dependencies: test_dependencies,
    ),
    link_args: '-Wl,--wrap=gvn_device_allocate',
  )
  injected = {'dependencies': [scenarios, injector], 'native': true}
  suites += {'faults/drivers': injected, 'faults/flat': injected, 'faults/locale': injected}
  sweeping = injected + {'sources': 'faults/sweep.c', 'args': meson.project_source_root() / 'include'}
  suites += {'faults/each_place': sweeping, 'faults/every_turn': sweeping + {'slow': true}}
endif
