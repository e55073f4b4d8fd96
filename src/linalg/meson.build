library_sources += files(
  'multiply.c',
  'product.c',
  'window.c',
)
