kernel_sources += files(
  'sne/attraction.cpp',
  'sne/gaussian_forces.cpp',
  'sne/grid.cpp',
  'sne/mesh.cpp',
  'sne/placer.cpp',
  'sne/repulsion.cpp',
  'sne/stencils.cpp',
  'sne/step.cpp',
  'sne/student_forces.cpp',
  'sne/tree.cpp',
)
