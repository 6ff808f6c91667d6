install_headers('shore.h')

# It is never unloaded, since threads keep data that it frees when they end.
libshore = shared_library(
  'shore',
  'address.c',
  'batch.c',
  'batcher.c',
  'calls.c',
  'embedded.c',
  'json_calls.c',
  'losses.c',
  'open.c',
  'readahead.c',
  'reply.c',
  'request.c',
  'session.c',
  'streams.c',
  'window.c',
  'crossing/carrier.c',
  'crossing/crossing.c',
  'crossing/draft.c',
  'crossing/move.c',
  'remote/admission.c',
  'remote/area.c',
  'remote/attempt.c',
  'remote/call.c',
  'remote/conversation.c',
  'remote/download.c',
  'remote/freshness.c',
  'remote/lines.c',
  'remote/region.c',
  'remote/remote.c',
  'remote/upload.c',
  dependencies: [core, xxhash],
  gnu_symbol_visibility: 'hidden',
  link_args: ['-Wl,-z,nodelete', '-Wl,--version-script=' + meson.current_source_dir() / 'libshore.map'],
  link_depends: 'libshore.map',
  version: meson.project_version(),
  install: true,
)
shore = declare_dependency(link_with: libshore, include_directories: ['.', '../core/include'])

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
