device_cells = static_library(
  'device_cells',
  'device_cells.c',
  dependencies: shore,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

device_bindings = {}
foreach name : ['opencl', 'cuda']
  driver = get_variable(name)
  if is_disabler(driver)
    continue
  endif

  install_headers(name / 'shore_' + name + '.h')
  binding = shared_library(
    'shore_' + name,
    name / name + '.c',
    dependencies: [shore, driver],
    link_with: device_cells,
    version: meson.project_version(),
    install: true,
    install_rpath: '$ORIGIN',
  )
  device_bindings += {name: declare_dependency(link_with: binding, include_directories: name, dependencies: [shore, driver])}
  import('pkgconfig').generate(
    name: 'shore-' + name,
    description: 'Puts and gets with the cells on a device',
    libraries: ['-L${libdir}', '-lshore_' + name],
    requires: name == 'opencl' ? ['shore', 'OpenCL'] : ['shore'],
  )
endforeach
