library_sources += files(
  'array.c',
  'error.c',
  'memory.c',
  'number.c',
  'options.c',
  'text.c',
)
