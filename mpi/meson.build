# A library of its own, so that libgravane does not need MPI.
mpi_includes = include_directories('include')
mpi_sources = files('agree.c', 'context.c', 'detector.c', 'exchange.c', 'gram.c')
libgravane_mpi = both_libraries(
  'gravane-mpi',
  mpi_sources,
  files('../base/error.c', '../base/memory.c', '../base/options.c', '../base/text.c'),
  include_directories: [mpi_includes, private_includes],
  dependencies: [gravane, mpi, openmp],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install_rpath: origin,
  install: true,
)
gravane_mpi = declare_dependency(
  link_with: libgravane_mpi,
  include_directories: mpi_includes,
  dependencies: [gravane, mpi],
)
meson.override_dependency('gravane-mpi', gravane_mpi)

install_headers('include/gravane/mpi.h', '../fortran/gravane_mpi.f90', subdir: 'gravane')

# MPI's own flags come from its compiler wrappers.
import('pkgconfig').generate(
  name: 'gravane-mpi',
  description: 'Gravane over MPI ranks',
  libraries: ['-L${libdir}', '-lgravane-mpi'],
  requires: 'gravane',
  variables: {'fortran_module': '${includedir}/gravane/gravane_mpi.f90'},
)
