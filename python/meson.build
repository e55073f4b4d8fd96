# The machine's Python could not load an extension that is cross-built or sanitized.
python_option = get_option('python').disable_auto_if(
  not with_command or meson.is_cross_build() or get_option('b_sanitize') != 'none',
)
python = import('python').find_installation(required: python_option)
with_python = python.found()
if with_python
  python_headers = python.dependency(
    version: '>= 3.11',
    include_type: 'system',
    required: python_option,
    not_found_message: missing.format('the headers of Python 3.11+', 'python3-dev', 'python'),
  )
  with_python = python_headers.found()
endif
if not with_python
  subdir_done()
elif not with_command
  error('The Python package carries the command, and so needs it.')
endif

native_sources = files(
  'native/arrays.c',
  'native/call.c',
  'native/contexts.c',
  'native/handles.c',
  'native/module.c',
  'native/records.c',
  'native/values.c',
  'native/tables/analytics.c',
  'native/tables/core.c',
  'native/tables/embedding.c',
  'native/tables/gnn.c',
  'native/tables/graph.c',
  'native/tables/graph_kernel.c',
  'native/tables/graphs.c',
  'native/tables/learning.c',
  'native/tables/message_passing.c',
  'native/tables/moments.c',
  'native/tables/outputs.c',
  'native/tables/readers.c',
)

# The build folder's python/ can go on PYTHONPATH. Only a wheel installs the package.
package_folder = python.get_install_dir(pure: false) / 'gravane'
in_package = {
  'install': get_option('wheel'),
  'install_dir': package_folder,
  'install_tag': 'python-runtime',
}
python_package = []
static_gravane = declare_dependency(
  link_with: libgravane.get_static_lib(),
  include_directories: private_includes,
  dependencies: library_dependencies,
)
subdir('gravane')
alias_target('python-package', python_package)

if get_option('wheel')
  subdir('wheel')
endif
