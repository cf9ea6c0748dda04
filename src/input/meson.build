kernel_sources += files('centring.cpp', 'projection.cpp', 'scan.cpp', 'scatter.cpp', 'symmetry.cpp')
