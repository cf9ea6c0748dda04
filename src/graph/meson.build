kernel_sources += files(
  'coarsen.cpp',
  'all_pairs.cpp',
  'components.cpp',
  'gram_product.cpp',
  'shortest_paths.cpp',
  'symmetrize.cpp',
  'memberships.cpp',
  'perplexity.cpp',
  'symmetrize.cpp',
)
