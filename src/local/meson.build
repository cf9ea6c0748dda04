kernel_sources += files('alignment.cpp', 'gram.cpp', 'normal_coordinates.cpp')
