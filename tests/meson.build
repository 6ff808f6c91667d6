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

# The tests build these against an installation, as a user would. They are listed here for the linter's sake.
foreach plugin : ['backend_ledger', 'data_network_spool', 'message_network_alias', 'stage_meeting', 'stage_probe']
  shared_module(plugin, 'plugins' / plugin + '.c', dependencies: plugin_api, build_by_default: false)
endforeach
