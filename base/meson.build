library_sources += files(
  'array.c',
  'error.c',
  'memory.c',
  'options.c',
  'text.c',
)
