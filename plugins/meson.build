# Every plugin is built here, so that the build directory holds them side by side, as an installation does.
plugin_dir = home_dir / 'plugins'
plugin_settings = {'name_prefix': '', 'gnu_symbol_visibility': 'hidden', 'install': true, 'install_dir': plugin_dir}

configure_file(input: 'defaults.json', output: 'defaults.json', copy: true, install_dir: plugin_dir)

stages = {
  'authentication': [],
  'catalog': [],
  'commit': [],
  'control': [],
  'corrector': files('stage/corrector/annotations.c', 'stage/corrector/arguments.c', 'stage/corrector/ranges.c'),
  'doctor': [],
  'go_ahead': [],
  'maintenance': files('stage/maintenance/collect.c', 'stage/maintenance/compact.c'),
  'reply': [],
  'storage': [],
  'task_id': [],
  'task_manager': [],
  'verifier': [],
}
foreach name, more_sources : stages
  shared_module(
    'stage_' + name,
    'stage' / name / name + '.c',
    more_sources,
    dependencies: name == 'commit' ? [plugin_api, xxhash] : plugin_api,
    kwargs: plugin_settings,
  )
endforeach

shared_module(
  'backend_native',
  'backend/native/directory.c',
  'backend/native/native.c',
  'backend/native/open_files.c',
  'backend/native/segment.c',
  dependencies: [plugin_api, threads],
  kwargs: plugin_settings,
)

shared_module(
  'catalog_sqlite',
  'catalog/sqlite/attributes.c',
  'catalog/sqlite/connection.c',
  'catalog/sqlite/describe.c',
  'catalog/sqlite/dropped.c',
  'catalog/sqlite/durability.c',
  'catalog/sqlite/entrance.c',
  'catalog/sqlite/extents.c',
  'catalog/sqlite/find.c',
  'catalog/sqlite/follow.c',
  'catalog/sqlite/gaps.c',
  'catalog/sqlite/garbage.c',
  'catalog/sqlite/growth.c',
  'catalog/sqlite/loans.c',
  'catalog/sqlite/locks.c',
  'catalog/sqlite/names.c',
  'catalog/sqlite/pages.c',
  'catalog/sqlite/plugin.c',
  'catalog/sqlite/put.c',
  'catalog/sqlite/reach.c',
  'catalog/sqlite/receipts.c',
  'catalog/sqlite/remove.c',
  'catalog/sqlite/remove_rows.c',
  'catalog/sqlite/schema.c',
  'catalog/sqlite/sessions.c',
  'catalog/sqlite/shared.c',
  'catalog/sqlite/transaction.c',
  'catalog/sqlite/transfer.c',
  'catalog/sqlite/tree.c',
  'catalog/sqlite/verify.c',
  'catalog/sqlite/visits.c',
  'catalog/sqlite/writers.c',
  dependencies: [plugin_api, threads, xxhash, dependency('sqlite3', version: '>= 3.38')],
  kwargs: plugin_settings,
)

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
  include_directories: ['..', '../client'],
  dependencies: plugin_api,
  kwargs: plugin_settings,
)

hdf5 = dependency('hdf5-serial', 'hdf5', version: '>= 1.10.3', include_type: 'system', required: false)
lzf = dependency('liblzf', include_type: 'system', required: false)
if hdf5.found() and lzf.found()
  shared_module(
    'format_hdf5',
    'format/hdf5/hdf5.c',
    'format/hdf5/library.c',
    'format/hdf5/lzf_filter.c',
    'format/hdf5/read_attribute.c',
    'format/hdf5/read_dataset.c',
    'format/hdf5/read_group.c',
    'format/hdf5/type_build.c',
    'format/hdf5/type_describe.c',
    'format/hdf5/write.c',
    # Later versions of HDF5 give these names to functions of other types.
    c_args: '-DH5_USE_110_API',
    dependencies: [plugin_api, hdf5, lzf],
    kwargs: plugin_settings,
  )
else
  warning('the HDF5 format is left out: it needs HDF5 and liblzf')
endif
