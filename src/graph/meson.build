kernel_sources += files(
  'coarsen.cpp',
  'components.cpp',
  'gram_product.cpp',
  'symmetrize.cpp',
  'perplexity.cpp',
)
