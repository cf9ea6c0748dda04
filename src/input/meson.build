kernel_sources += files('centring.cpp', 'scan.cpp', 'symmetry.cpp')
