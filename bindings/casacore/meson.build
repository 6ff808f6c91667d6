# Without casacore's headers the rest of SHORE is still built, and `shore run` says what is missing.
if not add_languages('cpp', native: false, required: false)
  subdir_done()
endif
cpp = meson.get_compiler('cpp')
casacore_libraries = [
  cpp.find_library('casa_tables', has_headers: 'casacore/tables/Tables/PlainTable.h', required: false, disabler: true),
  cpp.find_library('casa_casa', required: false, disabler: true),
]

manager_sources = [
  'cells/blocks.cpp',
  'cells/carried_cells.cpp',
  'cells/cells.cpp',
  'cells/elements.cpp',
  'cells/entry.cpp',
  'cells/fixed_cells.cpp',
  'cells/json.cpp',
  'cells/object.cpp',
  'cells/patches.cpp',
  'cells/row_set.cpp',
  'cells/section.cpp',
  'cells/series.cpp',
  'cells/slab.cpp',
  'cells/store.cpp',
  'cells/text.cpp',
  'cells/transfer.cpp',
  'cells/varying_cells.cpp',
  'conversion/convert.cpp',
  'conversion/copy_column.cpp',
  'conversion/entry_points.cpp',
  'hooks/accessors.cpp',
  'hooks/columns.cpp',
  'hooks/contemporaries.cpp',
  'hooks/creation.cpp',
  'hooks/directories.cpp',
  'hooks/hooks.cpp',
  'hooks/locking.cpp',
  'manager/alignment.cpp',
  'manager/appender.cpp',
  'manager/column.cpp',
  'manager/description.cpp',
  'manager/guard.cpp',
  'manager/home.cpp',
  'manager/keywords.cpp',
  'manager/locks.cpp',
  'manager/manager.cpp',
  'manager/merge.cpp',
  'manager/rows.cpp',
  'manager/session.cpp',
  'manager/session_description.cpp',
  'manager/session_rows.cpp',
  'manager/tiled_stand_in.cpp',
  'manager/twins.cpp',
]

# casacore's headers take longer to compile than the sources, which are therefore compiled as a few large units. Meson's
# own would name the build directory, and so miss in a compiler cache.
manager_units = []
foreach unit : range(3)
  includes = []
  foreach index : range(manager_sources.length())
    if index * 3 / manager_sources.length() == unit
      includes += '#include "bindings/casacore/@0@"'.format(manager_sources[index])
    endif
  endforeach
  manager_units += configure_file(
    input: 'unit.cpp.in',
    output: 'unit@0@.cpp'.format(unit),
    configuration: {'INCLUDES': '\n'.join(includes)},
  )
endforeach

# casacore offers no way to replace its locking, so the manager reaches into private members.
shared_module(
  'casa_shorestman',
  manager_units,
  cpp_args: ['-fno-access-control', '-fno-semantic-interposition', '-Wno-missing-field-initializers'],
  dependencies: [table_directory, casacore_libraries],
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_rpath: '$ORIGIN',
  link_args: ['-Wl,-z,nodelete', '-Wl,--no-undefined', '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'],
  link_depends: 'exports.map',
  override_options: ['cpp_std=c++17'],
)

shared_module(
  'shore_preload',
  'preload/preload.cpp',
  dependencies: casacore_libraries[0].partial_dependency(compile_args: true),
  gnu_symbol_visibility: 'inlineshidden',
  install: true,
  install_dir: home_dir,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'preload/exports.map',
  link_depends: 'preload/exports.map',
  override_options: ['cpp_std=c++17'],
)
