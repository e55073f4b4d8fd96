embed_kernel = generator(
  find_program('embed.py'),
  arguments: [meson.project_source_root(), '@INPUT@', '@OUTPUT@', '@DEPFILE@'],
  output: '@PLAINNAME@.h',
  depfile: '@PLAINNAME@.d',
)

library_sources += files('program.c')
kernel_texts += files(
  'cuda.cl',
  'opencl.cl',
  'opencl_emulated.cl',
  'opencl_ptx.cl',
  'opencl_subgroups.cl',
  'portable.cl',
)
