kernel_sources += files('buffer.cpp', 'parallel.cpp', 'top_k.cpp')
