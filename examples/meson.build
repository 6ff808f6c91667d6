executable(
  'visibilities',
  'visibilities.c',
  dependencies: shore,
  install: true,
  install_dir: get_option('libexecdir') / 'shore',
  install_rpath: '$ORIGIN/../..' / get_option('libdir'),
)
