project(
  'manifold_fast',
  'cpp',
  'cython',
  meson_version: '>=1.3',
  default_options: ['buildtype=release', 'cpp_std=c++20', 'b_ndebug=if-release'],
)

python = import('python').find_installation(pure: false)

install_subdir(
  'manifold_fast',
  install_dir: python.get_install_dir(),
  exclude_directories: ['_compiled'],
)

subdir('src')
