library_sources += files(
  'arrays.c',
  'atoms.c',
  'csr.c',
  'elements.c',
  'features.c',
  'graph.c',
  'set.c',
)
