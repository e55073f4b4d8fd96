# Each system builds its cpu.c once for each of these, and picks by capabilities.instruction_set.
# Where __x86_64__ is not defined there is only the baseline.
instruction_sets = [{'name': 'baseline', 'flags': []}]
if host_machine.cpu_family() == 'x86_64'
  avx2_flags = ['-mavx2', '-mfma', '-mbmi', '-mbmi2']
  avx512_flags = avx2_flags + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl']
  instruction_sets += [
    {'name': 'avx2', 'flags': avx2_flags},
    {'name': 'avx512', 'flags': avx512_flags},
  ]
endif

# The entries of a table of functions share their parameters, whether they need them or not.
add_project_arguments('-Wno-unused-parameter', language: 'c')

library_dependencies += dependency('hwloc', version: '>= 2.1')
library_sources += files(
  'absent.c',
  'cpu/cpu.c',
  'cpu/machine.c',
  'device.c',
  'pool.c',
  'programs.c',
)

add_project_arguments('-DGVN_VERSION="@0@"'.format(meson.project_version()), language: 'c')
