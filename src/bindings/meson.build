oldest_python = '3.11'
binding_flags = get_option('python.allow_limited_api') ? ['-DPy_LIMITED_API=0x030B0000'] : []

# The bindings hold no arithmetic, so they are compiled once and with little optimisation.
bindings = static_library(
  'bindings',
  'kernels.pyx',
  cpp_args: binding_flags,
  dependencies: python.dependency(),
  gnu_symbol_visibility: 'inlineshidden',
  include_directories: headers,
  override_options: ['cython_language=cpp', 'optimization=g'],
)

python.extension_module(
  'cpu',
  'cpu.pyx',
  include_directories: headers,
  limited_api: oldest_python,
  override_options: ['cython_language=cpp', 'optimization=g'],
  subdir: compiled_package,
  install: true,
)
