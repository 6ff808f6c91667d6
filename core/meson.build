plugin_api = declare_dependency(include_directories: 'include', dependencies: jansson)

core_library = static_library(
  'core',
  'clock.c',
  'error.c',
  'loader.c',
  dependencies: [plugin_api, threads],
  gnu_symbol_visibility: 'hidden',
)
core = declare_dependency(link_with: core_library, include_directories: '..', dependencies: [plugin_api, threads])
