kernel_sources += files(
  'dense_front.cpp',
  'dense_product.cpp',
  'factorization.cpp',
  'front_tree.cpp',
  'gram_product.cpp',
  'levels.cpp',
  'minimum_degree.cpp',
  'product.cpp',
  'substitution.cpp',
)
