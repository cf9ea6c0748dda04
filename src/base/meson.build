kernel_sources += files(
  'buffer.cpp',
  'duplicates.cpp',
  'parallel.cpp',
  'top_k.cpp',
  'validation.cpp',
)
