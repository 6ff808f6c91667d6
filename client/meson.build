install_headers('shore.h')

# libshore exports only shore.h, so whatever else needs these links them as well.
client_parts = static_library(
  'client_parts',
  'address.c',
  'file_names.c',
  'files.c',
  'library.c',
  dependencies: core,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
location_cache = declare_dependency(
  link_with: static_library(
    'location_cache',
    'remote/locations.c',
    dependencies: [plugin_api, threads, xxhash],
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  include_directories: '..',
  dependencies: plugin_api,
)

# It is never unloaded, since threads keep data that it frees when they end.
libshore = shared_library(
  'shore',
  'batch.c',
  'batch_queue.c',
  'batcher.c',
  'calls.c',
  'embedded.c',
  'losses.c',
  'open.c',
  'readahead.c',
  'readahead_window.c',
  'recipes.c',
  'reply.c',
  'request.c',
  'session.c',
  'streams.c',
  'crossing/carrier.c',
  'crossing/crossing.c',
  'crossing/derive.c',
  'crossing/draft.c',
  'crossing/move.c',
  'crossing/peer.c',
  'partition/changes.c',
  'partition/chunks.c',
  'partition/coverage.c',
  'partition/get.c',
  'partition/partitions.c',
  'partition/places.c',
  'partition/put.c',
  'partition/query.c',
  'partition/selection.c',
  'partition/spread.c',
  'partition/totals.c',
  'remote/admission.c',
  'remote/area.c',
  'remote/attempt.c',
  'remote/call.c',
  'remote/conversation.c',
  'remote/download.c',
  'remote/freshness.c',
  'remote/inquest.c',
  'remote/lines.c',
  'remote/node.c',
  'remote/region.c',
  'remote/remote.c',
  'remote/routing.c',
  'remote/upload.c',
  dependencies: [core, location_cache, xxhash, libm],
  link_with: client_parts,
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'libshore.map'],
  link_depends: 'libshore.map',
  version: meson.project_version(),
  install: true,
)
shore = declare_dependency(link_with: libshore, include_directories: ['.', '../core/include'])

subdir('table_directory')

# Named by flags rather than as a library, so that its private dependencies are not asked of programs.
import('pkgconfig').generate(
  name: 'shore',
  description: 'Storage middleware for scientific arrays',
  libraries: ['-L${libdir}', '-Wl,-rpath,${libdir}', '-lshore'],
  variables: ['plugindir=${libdir}/shore/plugins'],
)
import('pkgconfig').generate(
  name: 'shore-plugin',
  description: 'What a plugin for SHORE is built with',
  requires: 'jansson',
)
