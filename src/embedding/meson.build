library_sources += files(
  'coarsen.c',
  'contract.c',
  'embed.c',
  'inputs.c',
  'link_test.c',
  'new_links.c',
  'parts.c',
  'rotation.c',
  'settings.c',
  'whole.c',
)
