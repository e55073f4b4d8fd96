library_sources += files(
  'arrays.c',
  'atoms.c',
  'elements.c',
  'features.c',
  'set.c',
)
