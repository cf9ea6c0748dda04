kernel_sources += files(
  'dense_front.cpp',
  'dense_product.cpp',
  'factorization.cpp',
  'front_tree.cpp',
  'levels.cpp',
  'minimum_degree.cpp',
  'product.cpp',
  'substitution.cpp',
)
