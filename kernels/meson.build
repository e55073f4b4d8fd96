# Each FOLDER/NAME.cl listed here becomes a header FOLDER/NAME.cl.h that defines NAME_source.
kernel_texts = []
# These are built once for each instruction set; see dialect/vector.h.
cpu_sources = files('common/arithmetic.c', 'common/evaluate.c', 'common/top_k_cpu.c')

library_sources += files('common/radix_sort.c')
kernel_texts += files('common/radix_sort.cl')
kernel_texts += files('common/top_k.cl')
library_sources += files('common/top_k.c')

subdir('dialect')
subdir('analytics')
subdir('graph_kernel')
subdir('linalg')
subdir('embedding')
subdir('message_passing')
subdir('moments')
subdir('gnn')
subdir('roofline')

library_sources += embed_kernel.process(kernel_texts, preserve_path_from: meson.project_source_root())

foreach set : instruction_sets
  library_parts += static_library(
    'cpu_' + set['name'],
    cpu_sources,
    c_args: [set['flags'], '-DGVN_VARIANT=' + set['name'], '-ffp-contract=fast', '-fno-math-errno'],
    include_directories: private_includes,
    dependencies: library_dependencies,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  )
endforeach
