kernel_sources += files('buffer.cpp', 'parallel.cpp')
