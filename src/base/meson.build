kernel_sources += files(
  'buffer.cpp',
  'duplicates.cpp',
  'parallel.cpp',
  'sparse_input.cpp',
  'top_k.cpp',
  'validation.cpp',
)
