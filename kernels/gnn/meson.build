cpu_sources += files('cpu.c', 'cpu_products.c')
library_sources += files('gpu.c')
kernel_texts += files('column_sums.cl', 'dense.cl')
