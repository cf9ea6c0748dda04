kernel_sources += files(
  'dense_front.cpp',
  'factorization.cpp',
  'front_tree.cpp',
  'levels.cpp',
  'minimum_degree.cpp',
  'product.cpp',
  'substitution.cpp',
)
