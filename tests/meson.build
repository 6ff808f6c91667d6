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
