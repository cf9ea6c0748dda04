kernel_sources += files(
  'alignment.cpp',
  'gram.cpp',
  'small_matrices.cpp',
)
