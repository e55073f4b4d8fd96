cpu_sources += files(
  'cpu.c',
  'cpu_covariance.c',
  'cpu_gram.c',
  'cpu_khatri_rao.c',
  'cpu_samples.c',
  'cpu_tiles.c',
)
library_sources += files('gpu.c', 'gpu_khatri_rao.c', 'packing.c', 'staircase.c')
kernel_texts += files('fused.cl', 'khatri_rao.cl', 'steps.cl')
