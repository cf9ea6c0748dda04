kernel_sources += files(
  'coarsen.cpp',
  'components.cpp',
  'symmetrize.cpp',
  'perplexity.cpp',
)
