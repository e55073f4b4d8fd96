library_sources += files(
  'gram.c',
  'items.c',
  'job.c',
  'merge.c',
  'numbering.c',
  'reorder.c',
  'settings.c',
  'walks.c',
)
