executable(
  'visibilities',
  'visibilities.c',
  dependencies: shore,
  install: true,
  install_dir: get_option('libexecdir') / 'shore',
  install_rpath: '$ORIGIN/../..' / get_option('libdir'),
)

# These are built against an installation, as their READMEs show. They are listed here for the linter's sake.
fftw = dependency('fftw3f', include_type: 'system', required: false, disabler: true)
executable('correlate', 'correlator/correlate.c', dependencies: [shore, fftw], build_by_default: false)
executable('follow', 'correlator/follow.c', dependencies: [shore, libm], build_by_default: false)
executable('one_table', 'mpi/one_table.c', dependencies: [shore, mpi], build_by_default: false)
shared_module('stage_audit', 'stage/stage_audit.c', dependencies: plugin_api, build_by_default: false)
shared_module('processor_clip', 'processor/processor_clip.c', dependencies: plugin_api, build_by_default: false)
shared_module('backend_files', 'backend/backend_files.c', dependencies: plugin_api, build_by_default: false)
foreach name : ['field_at_particle', 'five_point', 'global_position', 'mean_square', 'total_current']
  shared_module(name, 'stencils' / name + '.c', dependencies: plugin_api, build_by_default: false)
endforeach
