compiler = meson.get_compiler('cpp')
is_msvc = compiler.get_argument_syntax() == 'msvc'
compiled_package = 'manifold_fast' / '_compiled'

if compiler.get_id() == 'msvc'
  warning('MSVC cannot be told to unroll loops, so the kernels may be slower. Set CXX=clang-cl.')
endif

xsimd = dependency('xsimd', version: '>=13.1', required: false)
if not xsimd.found()
  pythran_headers = run_command(
    python,
    ['-c', 'import pythran; print(pythran.get_include())'],
    check: true,
  ).stdout().strip()
  xsimd = declare_dependency(compile_args: [is_msvc ? '/I' : '-isystem', pythran_headers])
endif

kernel_sources = files()
foreach folder : ['base', 'linalg', 'neighbors', 'graph', 'local', 'layout', 'quality']
  subdir(folder)
endforeach

# Neither flag changes a result; they let loops with roots and comparisons vectorise.
kernel_flags = compiler.get_supported_arguments('-fno-math-errno', '-fno-trapping-math')
# GCC 12 reports the deliberately undefined registers in its own AVX-512 headers.
kernel_flags += compiler.get_supported_arguments('-Wno-uninitialized', '-Wno-maybe-uninitialized')
instruction_set_flags = {
  'baseline': [],
  'avx2': is_msvc ? ['/arch:AVX2'] : ['-march=x86-64-v3'],
  'avx512': is_msvc ? ['/arch:AVX512'] : ['-march=x86-64-v4', '-mprefer-vector-width=512'],
}
instruction_sets = host_machine.cpu_family() == 'x86_64' ? get_option('instruction_sets') : ['baseline']
headers = include_directories('.')

subdir('bindings')

# One module for each instruction set. In a shared module the linker could hand the baseline path
# a standard-library routine that was compiled with wider instructions.
foreach instruction_set : instruction_sets
  kernels = static_library(
    'kernels_' + instruction_set,
    kernel_sources,
    cpp_args: kernel_flags + instruction_set_flags[instruction_set],
    cpp_pch: 'base/precompiled.hpp',
    dependencies: [xsimd, dependency('threads')],
    gnu_symbol_visibility: 'inlineshidden',
    include_directories: headers,
  )
  python.extension_module(
    instruction_set,
    'bindings/entry_point.cpp',
    cpp_args: '-DENTRY_POINT=PyInit_' + instruction_set,
    link_with: [bindings, kernels],
    limited_api: oldest_python,
    subdir: compiled_package,
    install: true,
  )
endforeach

custom_target(
  output: 'source_digest.py',
  command: [python, '-P', files('../manifold_fast/_source_digest.py'), meson.current_source_dir()],
  capture: true,
  build_always_stale: true,
  install: true,
  install_dir: python.get_install_dir() / compiled_package,
  install_tag: 'python-runtime',
)
