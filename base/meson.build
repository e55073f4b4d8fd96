library_sources += files(
  'array.c',
  'error.c',
  'expression/analyze.c',
  'expression/parse.c',
  'expression/print.c',
  'expression/scanner.c',
  'memory.c',
  'number.c',
  'options.c',
  'text.c',
)
