cpu_sources += files('cpu.c')
library_sources += files('gpu.c')
kernel_texts += files('multiply.cl')
