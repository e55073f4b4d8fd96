# A suite is NAME.c in this folder. Its settings, all optional:
#   sources, dependencies, c_args   more of each
#   depends, args, env              what it needs to run: targets, arguments, a dictionary
#   kernels: true                   it builds kernels: the full run also has it under Oclgrind,
#                                   and compiles each of its kernels for NVIDIA and AMD
#   oclgrind: false                 but it iterates too long for Oclgrind
#   on_gpus: true                   without those extra runs, bench/gpu-check still has it
#   slow: true                      left out of the daily run; `meson test --setup full` has it
#   script: true                    it is NAME.py, and gets the command as $GRAVANE_COMMAND
#   file: 'OTHER'                   with script, it is OTHER.py
#   native: true                    it starts programs or sets limits, which an emulator cannot do
subdir('simulator')
subdir('support')

suites = {}
# The base layer and the back ends.
suites += {'backends/device': {}}
suites += {'backends/cache': {}}
suites += {'backends/quota': {'sources': 'files/scratch.c', 'native': true}}
suites += {'backends/no_drivers': {}}
suites += {'backends/process': {'sources': 'linalg/trial.c', 'native': true}}
suites += {'context': {}}
suites += {'arrays': {}}
suites += {'scaling/sharing': {}}
suites += {'scaling/locality': {'args': files('scaling/two_nodes.xml'), 'native': true}}
suites += {'scaling/detector': {'on_gpus': true}}
if with_opencl
  suites += {'backends/opencl': {'sources': 'dialect/trial.c'}}
endif
if with_cuda and host_machine.system() == 'linux'
  subdir('cuda')
endif
suites += {'linalg/multiply': {'sources': 'linalg/trial.c', 'kernels': true}}
suites += {'linalg/vendors': {'sources': 'linalg/trial.c', 'slow': true}}

# Graphs, files and the command.
suites += {'command': {'script': true}}
suites += {'graph/arrays': {}}
suites += {'graph/sets': {'sources': 'files/scratch.c'}}
suites += {'graph/rows': {}}
suites += {'graph/atoms': {'dependencies': cases}}
suites += {'files/numbers': {'dependencies': cases}}
foreach name : ['text', 'xyz', 'tu', 'output']
  suites += {'files' / name: {'sources': 'files/scratch.c'}}
endforeach
foreach name : ['edge_lists', 'graph_formats', 'binary_graph', 'rows', 'tensors']
  suites += {
    'files' / name: {
      'sources': ['files/scratch.c', 'files/graph_text.c'],
      'args': meson.current_source_dir() / 'files/stored',
    },
  }
endforeach
foreach name : ['bonds', 'pdb', 'targets']
  suites += {'files' / name: {'sources': 'files/scratch.c'}}
endforeach
suites += {'files/limits': {'sources': 'files/scratch.c', 'native': true}}
fuzz_sources = ['files/scratch.c', 'fuzz/fuzz.c']
foreach name : ['checkpoints', 'expressions', 'gnn_model', 'gp_model', 'graphs', 'sets', 'tensors']
  fuzz_sources += 'fuzz/targets' / name + '.c'
endforeach
suites += {'fuzz/replay': {'sources': fuzz_sources, 'args': meson.current_source_dir()}}
suites += {'command_molecules': {'script': true}}
suites += {'command_text': {'script': true}}
suites += {'cases/small': {'sources': 'cases/run.c', 'dependencies': cases, 'kernels': true}}
suites += {'cases/large': {'sources': 'cases/run.c', 'dependencies': cases, 'slow': true}}
suites += {'cases/flaws': {'dependencies': cases}}
suites += {'cases/timed': {'dependencies': cases}}
suites += {'measure': {'sources': 'linalg/trial.c', 'kernels': true, 'slow': true}}
suites += {'command_bench': {'script': true}}

# The graph kernel.
suites += {'expression': {}}
with_trial = {'sources': 'message_passing/message_trial.c', 'dependencies': cases}
suites += {'message_passing/messages': with_trial + {'kernels': true}}
suites += {'message_passing/message_calls': {}}
suites += {'derivatives': {'sources': 'dialect/trial.c', 'kernels': true}}
with_reference = {'sources': 'graph_kernel/reference.c', 'dependencies': cases}
foreach name : ['definition', 'expected', 'calls', 'gradients', 'nodal', 'reorder']
  suites += {'graph_kernel' / name: with_reference}
endforeach
suites += {
  'scaling/gram': {
    'sources': ['graph_kernel/reference.c', 'files/scratch.c'],
    'dependencies': cases,
    'args': meson.current_source_dir() / 'scaling/stored',
    'on_gpus': true,
  },
}
suites += {'graph_kernel/hard': with_reference + {'kernels': true, 'oclgrind': false}}
suites += {'graph_kernel/example': {'args': gram_example, 'native': true}}

# Learning with it.
with_kriging = {'sources': 'learning/reference.c', 'dependencies': cases}
foreach name : ['regression', 'optimize', 'choosing']
  suites += {'learning' / name: with_kriging}
endforeach
suites += {'learning/blocks': with_reference}
suites += {'learning/calls': with_kriging + {'on_gpus': true}}
suites += {'learning/stored': with_kriging + {'args': files('learning/version_1.model')}}
suites += {
  'command_learning': {
    'script': true,
    'depends': regression_example,
    'env': {'GRAVANE_REGRESSION': regression_example.full_path()},
  },
}

# The embedding.
foreach name : ['calls', 'links', 'sampling']
  suites += {'embedding' / name: {'dependencies': cases}}
endforeach
suites += {'embedding/example': {'args': embed_example, 'native': true}}
suites += {'embedding/update': {'dependencies': cases, 'kernels': true}}

# The operators of message passing.
with_formulas = {'sources': 'message_passing/reference.c', 'dependencies': cases}
suites += {'message_passing/operators': with_formulas + {'kernels': true}}
suites += {'message_passing/expected': {'on_gpus': true}}
suites += {'message_passing/overlap': {'on_gpus': true}}
suites += {'message_passing/routes': {}}
suites += {'message_passing/slabs': {'on_gpus': true}}
suites += {'message_passing/calls': with_formulas + {'on_gpus': true}}

# PageRank and the densest subgraph.
foreach name : ['pagerank', 'densest']
  suites += {'analytics' / name: {'dependencies': cases}}
endforeach
suites += {'analytics/kernels': {'dependencies': cases, 'kernels': true}}
suites += {'command_analytics': {'script': true}}

# Neural layers and classifiers.
suites += {'gnn/layers': {'dependencies': cases, 'on_gpus': true}}
suites += {'gnn/steps': {'dependencies': cases, 'kernels': true}}
suites += {'gnn/reading': {'sources': 'files/scratch.c'}}
suites += {'command_gnn_cora': {'script': true, 'slow': true}}
suites += {'gnn/classifiers': {'dependencies': cases, 'on_gpus': true}}
suites += {
  'command_gnn': {
    'script': true,
    'depends': classify_example,
    'env': {'GRAVANE_CLASSIFY': classify_example.full_path()},
  },
}

# Moments and the detector.
with_definitions = {'sources': 'moments/reference.c', 'dependencies': cases}
suites += {'moments/tensors': with_definitions + {'kernels': true}}
with_definitions += {'on_gpus': true}
suites += {'moments/calls': with_definitions}
suites += {'moments/detector': with_definitions + {'args': files('moments/state_version_1.bin')}}
suites += {
  'command_moments': {
    'script': true,
    'depends': in_situ_example,
    'env': {'GRAVANE_IN_SITU': in_situ_example.full_path()},
  },
}
suites += {'files/tables': {'sources': 'files/scratch.c'}}

# What holds for problems of any shape.
foreach name : ['classifiers', 'graph_kernel', 'large_graphs', 'moments', 'operators']
  suites += {
    'properties' / name: {'sources': 'properties/trial.c', 'dependencies': cases, 'on_gpus': true},
  }
endforeach

# Each wrong call gets its status, and a message that names the cause.
foreach name : ['core', 'gnn', 'graph_kernel', 'large_graphs', 'moments']
  suites += {'refusals' / name: {}}
endforeach

# Faults, long runs, threads and locales, over all systems.
subdir('faults')

# The dialect and the project's structure.
oclgrind = find_program('oclgrind', required: false)
under_oclgrind = find_program('support/under-oclgrind')
probes = embed_kernel.process('dialect/probes.cl', preserve_path_from: meson.project_source_root())
suites += {'dialect/operations': {'sources': ['dialect/trial.c', probes], 'kernels': true}}
suites += {'dialect/simulator_faults': {'sources': 'dialect/trial.c'}}
if oclgrind.found()
  suites += {
    'dialect/oclgrind_faults': {
      'sources': 'dialect/trial.c',
      'args': under_oclgrind.full_path(),
      'slow': true,
    },
  }
endif
suites += {'structure/layers': {'args': meson.project_source_root()}}
suites += {
  'structure/interface': {
    'native': true,
    'args': [
      meson.project_source_root() / 'include',
      libgravane.get_shared_lib(),
      ' '.join(compiler.cmd_array()),
    ],
  },
}
suites += {'command_scaling': {'script': true}}
# Open MPI keeps memory that the leak check would blame on the program.
if mpi.found() and get_option('b_sanitize') == 'none'
  ranks_test = executable(
    'test_ranks',
    'scaling/ranks.c',
    dependencies: [gravane_mpi, cases],
    export_dynamic: true, # It counts the library's calls of MPI.
  )
  programs = [mpi_command, ranks_test]
  paths = {'GRAVANE_MPI': mpi_command.full_path(), 'GRAVANE_RANKS': ranks_test.full_path()}
  if is_variable('injector')
    # The injector heeds only the program's own code, so that has the MPI library's too.
    programs += executable(
      'test_faults_ranks',
      'faults/ranks.c',
      mpi_sources,
      include_directories: mpi_includes,
      dependencies: [test_support, scenarios, injector, mpi],
      export_dynamic: true,
    )
    paths += {'GRAVANE_RANKS_FAULTS': programs[2].full_path()}
  endif
  suites += {'command_mpi': {'script': true, 'depends': programs, 'env': paths, 'slow': true}}
endif

# A program that is not sanitized cannot link a library that is.
if get_option('b_sanitize') == 'none'
  installing = {'script': true, 'args': meson.project_build_root(), 'slow': true}
  suites += {'package/installed': installing}
endif

# The Python package. Each of these is a run of pytest, on the tests that its arguments pick.
if with_python
  in_python = {
    'script': true,
    'file': 'python/run',
    'depends': [python_package, get_variable('cublas_double', [])],
    'env': {
      'PYTHONPATH': meson.project_build_root() / 'python',
      'GRAVANE_CUDA_DOUBLES': meson.current_build_dir() / 'cuda',
    },
  }
  suites += {'python/core': in_python + {'args': ['-m', 'not slow', '--ignore-glob=/*/test_torch*']}}
  suites += {'python/torch': in_python + {'args': ['-m', 'not slow', '-opython_files=test_torch*']}}
  suites += {'python/slow': in_python + {'args': ['-m', 'slow'], 'slow': true}}
endif

test_environment = {
  'GRAVANE_COMMAND': gravane_command.full_path(),
  'OMP_WAIT_POLICY': 'passive', # Suites run side by side, and a spinning thread stalls the others.
  'PYTHONDONTWRITEBYTECODE': '1',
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
  script = settings.get('script', false)
  if meson.is_cross_build() and settings.get('native', script)
    continue
  elif script
    program = find_program(settings.get('file', name) + '.py')
  else
    program = executable(
      'test_' + name.underscorify(),
      name + '.c',
      settings.get('sources', []),
      c_args: settings.get('c_args', []),
      dependencies: [test_support, settings.get('dependencies', [])],
      export_dynamic: true, # Simulated kernels call back into the program.
    )
  endif
  arguments = settings.get('args', [])
  pace = settings.get('slow', false) ? 'slow' : 'daily'
  runs = [{'suite': settings.get('on_gpus', false) ? [pace, 'kernels'] : pace}]
  if settings.get('kernels', false)
    runs = [{'suite': [pace, 'kernels']}]
    runs += {
      'suffix': ' compiled for GPUs',
      'env': {'GRAVANE_CROSS_COMPILE': '1', 'GRAVANE_TEST_DEVICES': 'simulator:32,simulator:64'},
      'depends': cross_compilers,
    }
    if oclgrind.found() and settings.get('oclgrind', true)
      runs += {'suffix': ' under Oclgrind', 'program': under_oclgrind, 'args': [program]}
    endif
  endif
  foreach run : runs
    test(
      name + run.get('suffix', ''),
      run.get('program', program),
      args: [run.get('args', []), arguments],
      depends: [script ? gravane_command : [], settings.get('depends', []), run.get('depends', [])],
      env: test_environment + settings.get('env', {}) + run.get('env', {}),
      suite: run.get('suite', 'slow'),
      timeout: 600,
    )
  endforeach
endforeach
