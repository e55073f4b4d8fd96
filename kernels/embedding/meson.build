cpu_sources += files('cpu.c', 'cpu_walks.c')
library_sources += files('gpu.c')
kernel_texts += files('draw.cl', 'update.cl')
