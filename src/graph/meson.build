kernel_sources += files(
  'components.cpp',
)
