kernel_sources += files('scan.cpp')
