project('cmocka', 'c', version: '1.1.8', license: 'Apache-2.0', default_options: 'warning_level=0')

# What its configuration would find on any POSIX system.
features = []
foreach name : [
  'GCC_THREAD_LOCAL_STORAGE', 'INTTYPES_H', 'SIGLONGJMP', 'SIGNAL_H', 'STRINGS_H', 'STRSIGNAL',
]
  features += '-DHAVE_' + name
endforeach

cmocka_dep = declare_dependency(
  link_with: static_library(
    'cmocka',
    'src/cmocka.c',
    c_args: ['-D_GNU_SOURCE', features],
    include_directories: 'include',
  ),
  include_directories: 'include',
)
