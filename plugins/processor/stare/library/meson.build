# STARE's arithmetic. The processors have it built in, and programs find it in a library of its own.
install_headers('shore_stare.h')

stare_sources = files('cover.c', 'intervals.c', 'mesh.c', 'polygon.c', 'region.c', 'temporal.c')
exports = meson.current_source_dir() / 'exports.map'

shared_library(
  'shore_stare',
  stare_sources,
  '../../common/calendar.c',
  dependencies: [plugin_api, libm],
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  version: meson.project_version(),
  install: true,
  kwargs: vectorized,
)
import('pkgconfig').generate(
  name: 'shore-stare',
  description: 'Spatial and temporal indices of STARE',
  libraries: ['-L${libdir}', '-Wl,-rpath,${libdir}', '-lshore_stare'],
)
