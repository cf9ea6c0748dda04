kernel_sources += files(
  'all_pairs.cpp',
  'coarsen.cpp',
  'components.cpp',
  'memberships.cpp',
  'ordering.cpp',
  'perplexity.cpp',
  'shortest_paths.cpp',
  'symmetrize.cpp',
)
