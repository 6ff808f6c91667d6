# Every plugin is built here, so that the build directory holds them side by side, as an installation does.
plugin_dir = home_dir / 'plugins'
plugin_settings = {'name_prefix': '', 'gnu_symbol_visibility': 'hidden', 'install': true, 'install_dir': plugin_dir}

configure_file(input: 'defaults.json', output: 'defaults.json', copy: true, install_dir: plugin_dir)

part_settings = {'gnu_symbol_visibility': 'hidden', 'pic': true}
hashing = declare_dependency(dependencies: [plugin_api, xxhash])

staging = static_library(
  'staging',
  'common/adoption/adoption.c',
  'common/adoption/likeness.c',
  'common/adoption/references.c',
  'common/draft.c',
  'common/round/choice.c',
  'common/round/collect.c',
  'common/round/compact.c',
  'common/round/rewrite.c',
  'common/round/stunted.c',
  dependencies: plugin_api,
  kwargs: part_settings,
)
stages = {
  'authentication': [],
  'catalog': [],
  'commit': files('stage/commit/provenance.c'),
  'control': [],
  'corrector': files(
    'stage/corrector/annotations.c',
    'stage/corrector/arguments.c',
    'stage/corrector/processing.c',
    'stage/corrector/ranges.c',
  ),
  'doctor': [],
  'go_ahead': [],
  'inspector': files('stage/inspector/digest.c', 'stage/inspector/selection.c'),
  'maintenance': [],
  'publisher': files('stage/publisher/resolve.c'),
  'relocator': [],
  'reply': [],
  'storage': files(
    'stage/storage/candidates.c',
    'stage/storage/copy.c',
    'stage/storage/copy_column.c',
    'stage/storage/copy_object.c',
    'stage/storage/copy_result.c',
    'stage/storage/describers.c',
    'stage/storage/excerpt.c',
    'stage/storage/get.c',
    'stage/storage/put.c',
    'stage/storage/result.c',
    'stage/storage/row_by_row.c',
    'stage/storage/steps.c',
  ),
  'task_id': [],
  'task_manager': [],
  'verifier': [],
}
foreach name, more_sources : stages
  shared_module(
    'stage_' + name,
    'stage' / name / name + '.c',
    more_sources,
    dependencies: hashing,
    link_with: staging,
    kwargs: plugin_settings,
  )
endforeach

sqlite = declare_dependency(
  compile_args: ['-DSQLITE_ENABLE_SESSION', '-DSQLITE_ENABLE_PREUPDATE_HOOK'],
  dependencies: [hashing, threads, dependency('sqlite3', version: '>= 3.38')],
)
catalog = static_library(
  'catalog',
  'catalog/sqlite/attributes.c',
  'catalog/sqlite/connection.c',
  'catalog/sqlite/describe.c',
  'catalog/sqlite/dropped.c',
  'catalog/sqlite/durability.c',
  'catalog/sqlite/entrance.c',
  'catalog/sqlite/extents.c',
  'catalog/sqlite/files.c',
  'catalog/sqlite/find.c',
  'catalog/sqlite/follow.c',
  'catalog/sqlite/frames.c',
  'catalog/sqlite/gaps.c',
  'catalog/sqlite/garbage.c',
  'catalog/sqlite/growth.c',
  'catalog/sqlite/idle.c',
  'catalog/sqlite/instance.c',
  'catalog/sqlite/loans.c',
  'catalog/sqlite/locks.c',
  'catalog/sqlite/names.c',
  'catalog/sqlite/pages.c',
  'catalog/sqlite/provenance.c',
  'catalog/sqlite/put.c',
  'catalog/sqlite/reach.c',
  'catalog/sqlite/receipts.c',
  'catalog/sqlite/records.c',
  'catalog/sqlite/remove.c',
  'catalog/sqlite/remove_rows.c',
  'catalog/sqlite/residents.c',
  'catalog/sqlite/revision.c',
  'catalog/sqlite/schema.c',
  'catalog/sqlite/sessions.c',
  'catalog/sqlite/shared.c',
  'catalog/sqlite/tiers.c',
  'catalog/sqlite/transaction.c',
  'catalog/sqlite/transfer.c',
  'catalog/sqlite/tree.c',
  'catalog/sqlite/values.c',
  'catalog/sqlite/verify.c',
  'catalog/sqlite/visits.c',
  'catalog/sqlite/working_copy.c',
  'catalog/sqlite/writers.c',
  dependencies: sqlite,
  kwargs: part_settings,
)
shared_module(
  'catalog_sqlite',
  'catalog/sqlite/backup.c',
  'catalog/sqlite/plugin.c',
  'catalog/sqlite/restore.c',
  dependencies: [sqlite, libm],
  link_with: catalog,
  kwargs: plugin_settings,
)

ram = static_library('ram', 'common/ram.c', dependencies: hashing, kwargs: part_settings)
segments = static_library(
  'segments',
  'common/segments/appender.c',
  'common/segments/directory.c',
  'common/segments/open_files.c',
  'common/segments/plain.c',
  'common/segments/segments.c',
  dependencies: plugin_api,
  kwargs: part_settings,
)
segmented = declare_dependency(link_with: [segments, ram], dependencies: [hashing, threads])
foreach name : ['native', 'memory']
  shared_module('backend_' + name, 'backend' / name / name + '.c', dependencies: segmented, kwargs: plugin_settings)
endforeach

shared_module(
  'message_network_zeromq',
  'network/zeromq/channel.c',
  'network/zeromq/curve.c',
  'network/zeromq/endpoint.c',
  'network/zeromq/multipart.c',
  'network/zeromq/server.c',
  'network/zeromq/zeromq.c',
  dependencies: [plugin_api, threads, dependency('libzmq', version: '>= 4.3', include_type: 'system')],
  kwargs: plugin_settings,
)

foreach name : ['frames', 'shm']
  shared_module('data_network_' + name, 'network' / name / name + '.c', dependencies: plugin_api, kwargs: plugin_settings)
endforeach

shared_module(
  'format_npy',
  'format/npy/dtype.c',
  'format/npy/export.c',
  'format/npy/import.c',
  'format/npy/literal.c',
  'format/npy/npy.c',
  dependencies: plugin_api,
  kwargs: plugin_settings,
)

shared_module(
  'format_ms',
  'format/ms/ms.c',
  dependencies: plugin_api,
  kwargs: plugin_settings,
)

profiler = '../profiler'
measured = declare_dependency(
  link_with: static_library(
    'profile',
    profiler / 'profile/profile.c',
    profiler / 'profile/series.c',
    dependencies: plugin_api,
    kwargs: part_settings,
  ),
  dependencies: [plugin_api, threads, libm],
)

shared_module(
  'stage_recorder',
  profiler / 'recorder/analyser.c',
  profiler / 'recorder/database.c',
  profiler / 'recorder/load.c',
  profiler / 'recorder/note.c',
  profiler / 'recorder/preview.c',
  profiler / 'recorder/recorder.c',
  profiler / 'recorder/report.c',
  profiler / 'recorder/save.c',
  dependencies: [measured, sqlite],
  kwargs: plugin_settings,
)

shared_module(
  'stage_placer',
  profiler / 'placer/candidates.c',
  profiler / 'placer/choice.c',
  profiler / 'placer/drain.c',
  profiler / 'placer/expiry.c',
  profiler / 'placer/explain.c',
  profiler / 'placer/heat.c',
  profiler / 'placer/placer.c',
  profiler / 'placer/settings.c',
  profiler / 'placer/shift.c',
  dependencies: measured,
  kwargs: plugin_settings,
)

p2p = '../p2p'
shared_module(
  'router_p2p',
  p2p / 'arrivals.c',
  p2p / 'canvass.c',
  p2p / 'carriage.c',
  p2p / 'cluster.c',
  p2p / 'courier.c',
  p2p / 'distant.c',
  p2p / 'distant_rows.c',
  p2p / 'errands.c',
  p2p / 'everywhere.c',
  p2p / 'forwarding.c',
  p2p / 'fragments.c',
  p2p / 'handles.c',
  p2p / 'handover.c',
  p2p / 'holds.c',
  p2p / 'joining.c',
  p2p / 'local.c',
  p2p / 'membership.c',
  p2p / 'message.c',
  p2p / 'operations.c',
  p2p / 'ownership.c',
  p2p / 'p2p.c',
  p2p / 'peers.c',
  p2p / 'questions.c',
  p2p / 'relay.c',
  p2p / 'routing.c',
  p2p / 'transfers.c',
  p2p / 'transit.c',
  p2p / 'visit.c',
  dependencies: [hashing, threads, shore, location_cache],
  install_rpath: '$ORIGIN/../..',
  kwargs: plugin_settings,
)

with_child = declare_dependency(
  link_with: static_library('child', 'common/child/child.c', dependencies: plugin_api, kwargs: part_settings),
  dependencies: libm,
)

# What follows is built where its library is found.

opencl = declare_dependency(
  compile_args: '-DCL_TARGET_OPENCL_VERSION=120',
  dependencies: dependency('OpenCL', include_type: 'system', required: false, disabler: true),
)

subdir('processor')
foreach name, processor : processors
  shared_module(
    'processor_' + name,
    'processor' / name / name + '.c',
    processor.get('more', []),
    dependencies: [processor.get('needs', []), processing],
    kwargs: plugin_settings + vectorized,
  )
endforeach

# The page is compiled in, as lists of its bytes.
foreach file : ['page.html', 'page.js']
  configure_file(
    input: profiler / 'monitor' / file,
    output: file + '.bytes',
    command: [find_program('python3'), '-c', 'import sys; print(*open(sys.argv[1], "rb").read(), sep=",")', '@INPUT@'],
    capture: true,
  )
endforeach
shared_module(
  'monitor_http',
  profiler / 'monitor/address.c',
  profiler / 'monitor/http.c',
  profiler / 'monitor/metrics.c',
  dependencies: [plugin_api, dependency('libmicrohttpd', include_type: 'system', required: false, disabler: true)],
  kwargs: plugin_settings,
)

mpi = dependency('mpi-c', 'ompi-c', include_type: 'system', required: false, disabler: true)
shared_module(
  'message_network_mpi',
  'network/mpi/mpi.c',
  'network/mpi/world.c',
  dependencies: [plugin_api, threads, mpi],
  kwargs: plugin_settings,
)

# Later versions of HDF5 give these names to functions of other types.
hdf5 = declare_dependency(
  compile_args: '-DH5_USE_110_API',
  dependencies: [
    plugin_api,
    dependency('hdf5-serial', 'hdf5', version: '>= 1.10.3', include_type: 'system', required: false, disabler: true),
  ],
)
shared_module(
  'format_netcdf',
  'format/netcdf/classic.c',
  'format/netcdf/dimensions.c',
  'format/netcdf/library.c',
  'format/netcdf/netcdf.c',
  'format/netcdf/read.c',
  'format/netcdf/read_attributes.c',
  'format/netcdf/stored.c',
  'format/netcdf/types.c',
  'format/netcdf/write.c',
  'format/netcdf/write_attributes.c',
  dependencies: [hdf5, dependency('netcdf', version: '>= 4.9', include_type: 'system', required: false, disabler: true)],
  kwargs: plugin_settings,
)
hdf5_types = static_library(
  'hdf5_types',
  'format/hdf5/library.c',
  'format/hdf5/type_build.c',
  dependencies: hdf5,
  kwargs: part_settings,
)
shared_module(
  'format_hdf5',
  'format/hdf5/hdf5.c',
  'format/hdf5/lzf_filter.c',
  'format/hdf5/read_attribute.c',
  'format/hdf5/read_dataset.c',
  'format/hdf5/read_group.c',
  'format/hdf5/type_describe.c',
  'format/hdf5/write.c',
  dependencies: [hdf5, dependency('liblzf', include_type: 'system', required: false, disabler: true)],
  link_with: hdf5_types,
  kwargs: plugin_settings,
)
shared_module(
  'backend_hdf5',
  'backend/hdf5/files.c',
  'backend/hdf5/hdf5.c',
  'backend/hdf5/publish.c',
  dependencies: [hdf5, segmented],
  link_with: hdf5_types,
  kwargs: plugin_settings,
)

shared_module(
  'format_fits',
  'format/fits/cards.c',
  'format/fits/decoded.c',
  'format/fits/file.c',
  'format/fits/fits.c',
  'format/fits/header.c',
  'format/fits/integrity.c',
  'format/fits/keywords.c',
  'format/fits/layout.c',
  'format/fits/read.c',
  'format/fits/rows.c',
  'format/fits/structure.c',
  'format/fits/write.c',
  'format/fits/write_hdu.c',
  dependencies: [plugin_api, dependency('cfitsio', include_type: 'system', required: false, disabler: true)],
  kwargs: plugin_settings,
)

adios2_prefix = get_option('adios2_prefix')
adios2 = disabler()
if adios2_prefix != ''
  adios2 = declare_dependency(
    compile_args: ['-isystem', adios2_prefix / 'include'],
    dependencies: compiler.find_library('adios2_c', dirs: adios2_prefix / 'lib'),
  )
  shared_module(
    'backend_adios2',
    'backend/adios2/adios2.c',
    'backend/adios2/process.c',
    dependencies: [segmented, with_child],
    kwargs: plugin_settings,
  )
  # The sanitizers' runtime would bring the system's C++ library with it.
  executable(
    'adios2-worker',
    'backend/adios2/worker.c',
    dependencies: [plugin_api.partial_dependency(includes: true), adios2],
    override_options: ['b_sanitize=none'],
    install: true,
    install_dir: plugin_dir,
    install_rpath: adios2_prefix / 'lib',
  )
endif

mongoc = dependency('libmongoc-1.0', version: '>= 1.23', include_type: 'system', required: false, disabler: true)
mongodb = declare_dependency(
  link_with: static_library(
    'mongodb',
    'common/mongodb/database.c',
    'common/mongodb/document.c',
    'common/mongodb/shelf.c',
    dependencies: [plugin_api, mongoc],
    kwargs: part_settings,
  ),
  dependencies: [plugin_api, threads, libm, mongoc],
)
foreach name : ['mongodb', 'gridfs']
  shared_module('backend_' + name, 'backend' / name / name + '.c', dependencies: mongodb, kwargs: plugin_settings)
endforeach
shared_module(
  'catalog_mongodb',
  'catalog/mongodb/append.c',
  'catalog/mongodb/mongodb.c',
  'catalog/mongodb/owner.c',
  'catalog/mongodb/replay.c',
  dependencies: [mongodb, sqlite],
  link_with: [catalog, ram],
  kwargs: plugin_settings,
)

rados = compiler.find_library('rados', has_headers: 'rados/librados.h', required: false, disabler: true)
shared_module(
  'backend_rados',
  'backend/rados/cluster.c',
  'backend/rados/rados.c',
  dependencies: [plugin_api, threads, libm, rados],
  kwargs: plugin_settings,
)

# The toolkit has a stub of the driver's library to link with.
cuda = disabler()
nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: false)
if nvcc.found()
  toolkit = import('fs').parent(import('fs').parent(nvcc.full_path()))
  cuda = declare_dependency(
    compile_args: ['-isystem', toolkit / 'include'],
    dependencies: compiler.find_library('cuda', dirs: toolkit / 'lib64/stubs', required: false, disabler: true),
  )
endif

foreach name : ['opencl', 'cuda']
  shared_module(
    'backend_' + name,
    'backend' / name / name + '.c',
    'common/device/holdings.c',
    dependencies: [plugin_api, threads, get_variable(name)],
    kwargs: plugin_settings,
  )
endforeach
