# Each system builds its cpu.c once for each of these, and picks by capabilities.instruction_set.
# Where __x86_64__ is not defined there is only the baseline.
instruction_sets = [{'name': 'baseline', 'flags': []}]
if host_machine.cpu_family() == 'x86_64'
  # Haswell, the one CPU with AVX2 and no PREFETCHW, takes it as no operation.
  avx2_flags = ['-mavx2', '-mfma', '-mbmi', '-mbmi2', '-mprfchw']
  avx512_flags = avx2_flags + ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl']
  instruction_sets += [
    {'name': 'avx2', 'flags': avx2_flags},
    {'name': 'avx512', 'flags': avx512_flags},
  ]
endif

# The entries of a table of functions share their parameters, whether they need them or not.
add_project_arguments('-Wno-unused-parameter', language: 'c')

library_dependencies += [
  dependency('dl'),
  dependency(
    'hwloc',
    version: '>= 2.1',
    not_found_message: missing.format('hwloc', 'libhwloc-dev', 'hwloc'),
  ),
  dependency('zlib', not_found_message: missing.format('zlib', 'zlib1g-dev', 'zlib')),
]
library_sources += files(
  'absent.c',
  'cache.c',
  'cpu/blas.c',
  'cpu/cpu.c',
  'cpu/dense.c',
  'cpu/eigen.c',
  'cpu/gemm.c',
  'cpu/locality.c',
  'cpu/machine.c',
  'cpu/quota.c',
  'device.c',
  'library.c',
  'minimize.c',
  'pool.c',
  'programs.c',
)

# Of OpenBLAS and OpenCL only the headers: the libraries are opened at run time.
openblas = dependency(
  'openblas',
  not_found_message: missing.format('OpenBLAS', 'libopenblas-openmp-dev', 'openblas'),
)
header_dependencies += openblas.partial_dependency(compile_args: true, includes: true)
openblas_file = openblas.get_variable('libdir', default_value: '') / (
  host_machine.system() == 'darwin' ? 'libopenblas.dylib' : 'libopenblas.so.0'
)

with_cuda = get_option('cuda').disable_auto_if(compiler.sizeof('void *') != 8).allowed()
if with_cuda
  library_sources += files(
    'cuda/compiler.c',
    'cuda/cuda.c',
    'cuda/driver.c',
    'cuda/gemm.c',
    'cuda/program.c',
  )
endif

if host_machine.system() == 'darwin'
  opencl_headers = dependency('appleframeworks', modules: 'OpenCL', required: get_option('opencl'))
else
  opencl_headers = dependency('OpenCL-Headers', 'OpenCL', required: get_option('opencl'))
endif
with_opencl = opencl_headers.found()
if with_opencl
  header_dependencies += opencl_headers.partial_dependency(compile_args: true, includes: true)
  library_sources += files(
    'opencl/gemm.c',
    'opencl/inspect.c',
    'opencl/loader.c',
    'opencl/opencl.c',
    'opencl/program.c',
  )
endif

add_project_arguments(
  '-DGVN_OPENBLAS_FILE="@0@"'.format(openblas_file),
  '-DGVN_VERSION="@0@"'.format(meson.project_version()),
  '-DGVN_WITH_CUDA=@0@'.format(with_cuda.to_int()),
  '-DGVN_WITH_OPENCL=@0@'.format(with_opencl.to_int()),
  language: 'c',
)
