library_dependencies += [dependency('zlib'), dependency('iconv')]
library_sources += files(
  'number_text.c',
  'output.c',
  'read_graphs.c',
  'source.c',
  'table.c',
  'tokens.c',
  'tu.c',
  'write_array.c',
  'xyz.c',
  'xyz_comment.c',
)
