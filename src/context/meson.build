library_sources += files(
  'buffer.c',
  'context.c',
  'operation.c',
  'selection.c',
)
