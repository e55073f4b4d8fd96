# One build serves every CPython from 3.11, whose stable ABI was the first with the buffer protocol.
python_package += shared_module(
  '_native',
  native_sources,
  name_prefix: '',
  name_suffix: 'abi3.so',
  c_args: ['-DPy_LIMITED_API=0x030b0000'],
  link_args: compiler.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  dependencies: [static_gravane, python_headers],
  gnu_symbol_visibility: 'hidden',
  kwargs: in_package,
)

python_package += executable(
  'gravane-command',
  objects: gravane_command.extract_all_objects(recursive: false),
  link_whole: command_core,
  dependencies: [cases, static_gravane],
  kwargs: in_package,
)

foreach name : [
  '__init__.py',
  '__main__.py',
  '_analytics.py',
  '_arrays.py',
  '_bootstrap.py',
  '_command.py',
  '_cuda.py',
  '_detector.py',
  '_devices.py',
  '_embedding.py',
  '_errors.py',
  '_estimator.py',
  '_exploring.py',
  '_features.py',
  '_gaussian_process.py',
  '_gnn.py',
  '_gnn_data.py',
  '_graph.py',
  '_graph_kernel.py',
  '_graphs.py',
  '_installation.py',
  '_linalg.py',
  '_moments.py',
  '_native.pyi',
  '_plan.py',
  '_plan_base.py',
  '_plan_memory.py',
  '_settings.py',
  '_sources.py',
  '_tables.py',
  'py.typed',
]
  python_package += fs.copyfile(name, kwargs: in_package)
endforeach

subdir('torch')
