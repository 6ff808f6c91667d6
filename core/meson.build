plugin_api = declare_dependency(include_directories: 'include', dependencies: jansson)
install_subdir('include/shore', install_dir: get_option('includedir'))

xxhash = dependency('libxxhash', version: '>= 0.8')
has_dispatch = compiler.has_function(
  'XXH3_64bits_dispatch',
  prefix: '#include <xxh_x86dispatch.h>',
  dependencies: xxhash,
)

core_library = static_library(
  'core',
  'arena.c',
  'backends.c',
  'cells.c',
  'clock.c',
  'config.c',
  'directory.c',
  'element.c',
  'engine.c',
  'error.c',
  'examine.c',
  'host.c',
  'instance.c',
  'json_file.c',
  'loader.c',
  'log.c',
  'maintainer.c',
  'options.c',
  'pool.c',
  'services.c',
  'stages.c',
  'store.c',
  'thread.c',
  'workflow.c',
  'extent/box.c',
  'extent/checksum.c',
  'extent/lease.c',
  'extent/paint_fixed.c',
  'extent/paint_variable.c',
  'extent/plan.c',
  'extent/read.c',
  'extent/reader.c',
  'extent/rewrite.c',
  'extent/split.c',
  'extent/verify.c',
  'extent/walk.c',
  'extent/write.c',
  c_args: has_dispatch ? ['-DHAVE_XXH_DISPATCH'] : [],
  dependencies: [plugin_api, threads, xxhash],
  gnu_symbol_visibility: 'hidden',
)
core = declare_dependency(link_with: core_library, include_directories: '..', dependencies: [plugin_api, threads])
