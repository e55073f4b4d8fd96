project(
  'gravane',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.1',
  default_options: ['c_std=gnu11', 'buildtype=release', 'warning_level=2'],
)

compiler = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  compiler.get_supported_arguments('-Wshadow', '-Wvla', '-Wmissing-prototypes'),
  language: 'c',
)

public_includes = include_directories('include')
private_includes = include_directories('.', 'include')

# Each layer adds to these.
library_sources = []
library_parts = []
library_dependencies = [
  compiler.find_library('m', required: false),
  dependency('openmp'),
  dependency('threads'),
]

subdir('base')
subdir('backends')
subdir('kernels')
subdir('src')

libgravane = both_libraries(
  'gravane',
  library_sources,
  include_directories: private_includes,
  dependencies: library_dependencies,
  link_whole: library_parts,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
install_subdir('include/gravane', install_dir: get_option('includedir'))

gravane = declare_dependency(link_with: libgravane, include_directories: public_includes)

subdir('bench')
subdir('cli')
subdir('examples')

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  subdir('tests')
endif
