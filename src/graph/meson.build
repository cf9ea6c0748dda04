kernel_sources += files(
  'components.cpp',
  'perplexity.cpp',
)
