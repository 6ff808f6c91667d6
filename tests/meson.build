# pytest runs these programs, and finds them through SHORE_BUILD.
cmocka = dependency('cmocka', required: false, disabler: true)

executable(
  'test_api',
  'c/test_api.c',
  'c/fixture.c',
  'c/arguments.c',
  'c/buffers.c',
  'c/sharing.c',
  dependencies: [shore, cmocka, threads],
)

foreach name, binding : device_bindings
  executable('test_' + name, 'c/test_' + name + '.c', 'c/device.c', 'c/fixture.c', dependencies: [binding, cmocka])
endforeach

executable('adios2_reader', 'c/adios2_reader.c', dependencies: adios2, override_options: ['b_sanitize=none'])

executable('table_user', 'c/table_user.c', dependencies: table_directory)

# The tests build these against an installation, as a user would. They are listed here for the linter's sake.
stages = ['stage_gate', 'stage_meeting', 'stage_probe']
foreach plugin : ['backend_ledger', 'data_network_spool', 'faults', 'fuse', 'message_network_alias', 'pauses'] + stages
  shared_module(plugin, 'plugins' / plugin + '.c', dependencies: plugin_api, build_by_default: false)
endforeach

executable('frozen_client', 'frozen/client.c', dependencies: shore, build_by_default: false)
shared_module('processor_same', 'frozen/processor_same.c', dependencies: plugin_api, build_by_default: false)

shared_module('race_gaps', 'plugins/race_gaps.c', dependencies: jansson, override_options: ['b_sanitize=none'])

# It knows only casacore, which is not under test, so it is built as quickly as can be.
if add_languages('cpp', native: false, required: false)
  probe_libraries = [dependency('wcslib', required: false, disabler: true)]
  foreach name : ['images', 'coordinates', 'lattices', 'measures', 'scimath', 'tables', 'casa']
    probe_libraries += meson.get_compiler('cpp').find_library('casa_' + name, required: false, disabler: true)
  endforeach
  executable(
    'tables_probe',
    'casacore/tables_probe.cpp',
    dependencies: probe_libraries,
    override_options: ['optimization=0', 'debug=false', 'b_sanitize=none'],
  )
endif

subdir('fuzz')
