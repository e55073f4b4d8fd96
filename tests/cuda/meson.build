# A suite that links these has them loaded under the real sonames, where dlopen then finds them.
driver_double = shared_library(
  'cuda',
  'cubin.c',
  'driver_double.c',
  'order.c',
  include_directories: private_includes,
  soversion: '1',
)
cublas_double = shared_library(
  'cublas',
  'cublas_double.c',
  include_directories: private_includes,
  link_with: driver_double,
  soversion: '13',
)
doubles = declare_dependency(link_with: [driver_double, cublas_double])
suites += {'cuda/contract': {'sources': 'linalg/trial.c', 'dependencies': doubles}}
suites += {'cuda/cases': {'dependencies': [cases, doubles], 'slow': true}}

if cross_compilers.length() > 0
  suites += {
    'cuda/declarations': {
      'c_args': ['-isystem', toolkit / 'include'],
      'args': toolkit / 'lib64',
    },
  }
endif
