if not get_option('bench')
  subdir_done()
endif

add_languages('cpp', native: false)
cpp = meson.get_compiler('cpp')

# The programs are installed, because that is where libshore has its plugins beside it.
bench_dir = get_option('libexecdir') / 'shore/bench'
bench_rpath = '$ORIGIN/../../..' / get_option('libdir')

instruments = static_library('instruments', 'instruments.c', 'pattern.c')
driver = static_library('driver', 'driver.c', link_with: instruments)
forks = static_library('forks', 'team_forks.c', link_with: instruments)

blocks = declare_dependency(sources: files('contenders/blocks.c'))

contenders = {
  'shore': {'source': 'shore.c', 'needs': shore},
  'hdf5': {'source': 'hdf5.c', 'needs': dependency('hdf5-serial', include_type: 'system')},
  'casacore': {'source': 'casacore.cpp', 'needs': [cpp.find_library('casa_tables'), cpp.find_library('casa_casa')]},
  'plain': {'source': 'plain.c', 'needs': []},
  'mongodb': {'source': 'mongodb.c', 'needs': [blocks, mongoc]},
  'gridfs': {'source': 'gridfs.c', 'needs': [blocks, mongoc]},
  'rados': {'source': 'rados.c', 'needs': [blocks, rados]},
  'zeromq': {'source': 'zeromq.c', 'needs': dependency('libzmq')},
}

if adios2_prefix != ''
  contenders += {'adios2': {'source': 'adios2.c', 'needs': adios2, 'rpath': adios2_prefix / 'lib'}}
endif

foreach name, contender : contenders
  executable(
    name,
    'contenders' / contender['source'],
    dependencies: contender['needs'],
    link_with: [driver, forks],
    install: true,
    install_dir: bench_dir,
    install_rpath: contender.get('rpath', bench_rpath),
  )
endforeach

foreach name, needs : {'shore': shore, 'hdf5': dependency('hdf5-openmpi', include_type: 'system')}
  executable(
    name + '-ranks',
    'contenders' / name + '.c',
    'team_ranks.c',
    dependencies: [needs, mpi],
    link_with: driver,
    install: true,
    install_dir: bench_dir,
    install_rpath: bench_rpath,
  )
endforeach

executable(
  'lookups',
  'lookups.c',
  dependencies: [shore, hashing, location_cache],
  link_with: instruments,
  install: true,
  install_dir: bench_dir,
  install_rpath: bench_rpath,
)

foreach name : ['extents', 'choice', 'growth']
  executable(
    name,
    name + '.c',
    dependencies: [shore, jansson],
    link_with: instruments,
    # So that the backends find the pwrite of choice.c.
    link_args: '-Wl,--export-dynamic-symbol=pwrite64',
    install: true,
    install_dir: bench_dir,
    install_rpath: bench_rpath,
  )
endforeach

executable(
  'zeromq-server',
  'contenders/zeromq_server.c',
  dependencies: dependency('libzmq'),
  install: true,
  install_dir: bench_dir,
)

executable(
  'measurement-set',
  'drop_in/measurement_set.cpp',
  'drop_in/observation.cpp',
  dependencies: [cpp.find_library('casa_ms'), cpp.find_library('casa_tables'), cpp.find_library('casa_casa')],
  link_with: instruments,
  override_options: ['cpp_std=c++17'],
  install: true,
  install_dir: bench_dir,
)

# stencils.py builds these with shore-stencil. They are listed here for the linter's sake.
foreach name : ['by_hand', 'seven_point']
  shared_module(name, 'stencils' / name + '.c', dependencies: [plugin_api, threads], build_by_default: false)
endforeach
