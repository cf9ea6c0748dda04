kernel_sources += files('euclidean_ranks.cpp', 'ranks.cpp', 'stress.cpp')
