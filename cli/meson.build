command_dependencies = [cases, gravane, dependency('libcjson')]

# What gravane-mpi has too.
command_core = static_library(
  'command_core',
  'anomaly.c',
  'anomaly_plot.c',
  'anomaly_results.c',
  'command_names.c',
  'gram.c',
  'graph_input.c',
  'graphs_input.c',
  'help.c',
  'invocation.c',
  'main.c',
  'options.c',
  'printable.c',
  'sparing.c',
  'summary.c',
  'svg.c',
  'terminal.c',
  'text_files.c',
  'variables.c',
  dependencies: command_dependencies,
)

gravane_command = executable(
  'gravane',
  'bench.c',
  'bench_compare.c',
  'bench_parent.c',
  'bench_report.c',
  'bench_table.c',
  'bench_worker.c',
  'check.c',
  'commands.c',
  'convert.c',
  'demo.c',
  'demo_analytics.c',
  'demo_embedding.c',
  'demo_gnn.c',
  'demo_graph_kernel.c',
  'demo_learning.c',
  'demo_message_passing.c',
  'demo_moments.c',
  'densest.c',
  'densest_plot.c',
  'devices.c',
  'embed.c',
  'embed_options.c',
  'gnn_input.c',
  'gnn_predict.c',
  'gnn_train.c',
  'gp.c',
  'gp_fit.c',
  'gp_outliers.c',
  'gp_predict.c',
  'gp_select.c',
  'kpca.c',
  'kpca_plot.c',
  'linkpred.c',
  'moments.c',
  'one_rank.c',
  'pagerank.c',
  link_whole: command_core,
  dependencies: command_dependencies,
  install_rpath: installed_library_path,
  install: true,
)

if meson.can_run_host_binaries()
  custom_target(
    output: 'gravane.1',
    command: [gravane_command, 'help', '--man'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif

if mpi.found()
  mpi_command = executable(
    'gravane-mpi',
    'mpi_ranks.c',
    link_whole: command_core,
    dependencies: [command_dependencies, gravane_mpi],
    install_rpath: installed_library_path,
    install: true,
  )
endif
