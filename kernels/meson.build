# Each FOLDER/NAME.cl listed here becomes a header FOLDER/NAME.cl.h that defines NAME_source.
kernel_texts = []

subdir('dialect')
subdir('graph_kernel')

library_sources += embed_kernel.process(kernel_texts, preserve_path_from: meson.project_source_root())
