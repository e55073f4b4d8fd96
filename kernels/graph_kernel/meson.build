cpu_sources += files(
  'cpu.c',
  'cpu_blocks.c',
  'cpu_blockwise.c',
  'cpu_gradient.c',
  'cpu_iterate.c',
  'cpu_links.c',
  'cpu_lookups.c',
  'cpu_panel.c',
  'cpu_passes.c',
  'cpu_residual.c',
  'cpu_rows.c',
  'cpu_scratch.c',
  'cpu_sharing.c',
  'cpu_slots.c',
  'cpu_solver.c',
  'cpu_transposed.c',
)
library_sources += files('gpu.c', 'gpu_pack.c', 'gpu_program.c')
kernel_texts += files('gram.cl')
