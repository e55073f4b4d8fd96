sanitizer = get_option('b_sanitize')
checks_races = sanitizer == 'none' and not get_option('b_coverage')
kernel_link_flags = ['-shared']
if checks_races
  # For the hooks in races.c; the sanitizer's run-time is not linked.
  kernel_flags = ['-O1', '-g', '-fsanitize=thread']
elif sanitizer == 'thread'
  kernel_flags = ['-O0'] # It cannot follow lanes from stack to stack.
elif sanitizer != 'none'
  kernel_flags = ['-O1', '-g', '-fsanitize=' + sanitizer, '-fno-sanitize-recover=all']
else
  # With a fixed seed, suites that compile one text at the same time make the same counters.
  kernel_flags = ['-O0', '--coverage', '-frandom-seed=0']
  kernel_link_flags += '--coverage'
endif
if host_machine.system() == 'darwin'
  kernel_link_flags += ['-undefined', 'dynamic_lookup']
endif

clang = find_program('clang', required: false)
ptxas = find_program('ptxas', '/usr/local/cuda/bin/ptxas', required: false)
cross_compilers = []
if ptxas.found() and not meson.is_cross_build()
  toolkit = import('fs').parent(ptxas.full_path()) / '..'
  nvrtc = compiler.find_library('nvrtc', dirs: toolkit / 'lib64', required: false)
  if nvrtc.found()
    cross_compilers += executable(
      'nvrtc',
      'nvrtc.c',
      c_args: ['-isystem', toolkit / 'include'],
      dependencies: nvrtc,
      override_options: 'b_sanitize=none',
    )
  endif
endif

settings = configuration_data()
settings.set10('SIMULATOR_RACES', checks_races)
settings.set10('SIMULATOR_COVERAGE', '--coverage' in kernel_flags)
settings.set_quoted('SIMULATOR_CACHE', meson.current_build_dir() / 'cache')
settings.set_quoted('SIMULATOR_CLANG', clang.found() ? clang.full_path() : '')
settings.set_quoted('SIMULATOR_PTXAS', ptxas.found() ? ptxas.full_path() : '')
settings.set_quoted(
  'SIMULATOR_NVRTC',
  cross_compilers.length() > 0 ? cross_compilers[0].full_path() : '',
)
foreach name, words : {
  'COMPILER': compiler.cmd_array(),
  'COMPILE_FLAGS': kernel_flags,
  'LINK_FLAGS': kernel_link_flags,
}
  settings.set('SIMULATOR_' + name, '"' + '", "'.join(words) + '"')
endforeach
configure_file(output: 'settings.h', configuration: settings)

# Sanitizers check the kernels; they cannot follow the scheduler from stack to stack.
simulator = static_library(
  'simulator',
  'backend.c',
  'compiler.c',
  'cross.c',
  'lanes.c',
  'races.c',
  embed_kernel.process('plain.cl', preserve_path_from: meson.project_source_root()),
  c_args: '-fno-sanitize=all',
  override_options: 'optimization=2',
  include_directories: private_includes,
)
