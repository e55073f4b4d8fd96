subdir('dialect')
subdir('common')
subdir('graph_kernel')
