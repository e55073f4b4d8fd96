cpu_sources += files('cpu.c', 'cpu_attend.c', 'cpu_fold.c', 'cpu_map.c', 'cpu_slabs.c')
cpu_sources += files('cpu_winners.c')
library_sources += files('gpu.c', 'gpu_sorting.c', 'host_sorting.c')
kernel_texts += files('sorting.cl', 'steps.cl')

# Custom messages.
cpu_sources += files('cpu_message.c', 'cpu_strips.c')
library_sources += files('gpu_message.c')
kernel_texts += files('message.cl')
