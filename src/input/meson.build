kernel_sources += files('centring.cpp', 'projection.cpp', 'scan.cpp', 'symmetry.cpp')
