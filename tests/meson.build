# A suite is NAME.c in this folder. Its settings, all optional:
#   sources, dependencies, c_args   more of each
#   depends, args, env              what it needs to run: targets, arguments, a dictionary
#   slow: true                      left out of the daily run; `meson test --setup full` has it
subdir('support')

suites = {}
# The base layer and the back ends.
suites += {'backends/device': {}}

# Graphs, files and the command.

# The graph kernel.

# The dialect and the project's structure.

test_environment = {
  'GRAVANE_CACHE_DIR': meson.current_build_dir() / 'cache' / 'gravane',
  'POCL_CACHE_DIR': meson.current_build_dir() / 'cache' / 'pocl',
}
shared_folder = meson.project_source_root() / '..' / 'shared'
if import('fs').is_dir(shared_folder)
  test_environment += {'GRAVANE_SHARED': shared_folder}
endif

add_test_setup('daily', exclude_suites: 'slow', is_default: true)
add_test_setup('full')

foreach name, settings : suites
  program = executable(
    'test_' + name.underscorify(),
    name + '.c',
    settings.get('sources', []),
    c_args: settings.get('c_args', []),
    dependencies: [test_support, settings.get('dependencies', [])],
  )
  test(
    name,
    program,
    args: settings.get('args', []),
    depends: settings.get('depends', []),
    env: test_environment + settings.get('env', {}),
    suite: settings.get('slow', false) ? 'slow' : 'daily',
    timeout: 600,
  )
endforeach
