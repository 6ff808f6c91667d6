# Debian's python3 searches lib/python3/dist-packages under /usr, but lib/python3.N/dist-packages under /usr/local.
python_name = 'python3'
system_python = find_program('/usr/bin/python3', required: false)
if get_option('prefix') == '/usr/local' and system_python.found()
  python_name = 'python' + run_command(
    system_python, '-c', 'import sysconfig; print(sysconfig.get_python_version())',
    check: true,
  ).stdout().strip()
endif
package_dir = 'lib' / python_name / 'dist-packages' / 'shore'

install_data(
  'shore/__init__.py',
  'shore/_address.py',
  'shore/_attributes.py',
  'shore/_blocks.py',
  'shore/_cells.py',
  'shore/_daliuge.py',
  'shore/_dask.py',
  'shore/_errors.py',
  'shore/_handle.py',
  'shore/_indexing.py',
  'shore/_library.py',
  'shore/_options.py',
  'shore/_recipes.py',
  'shore/_stare.py',
  'shore/_store.py',
  'shore/_views.py',
  'shore/_waiting.py',
  'shore/daliuge.py',
  'shore/dask.py',
  'shore/py.typed',
  'shore/stare.py',
  install_dir: package_dir,
)

install_data(
  'shore/conformance/__init__.py',
  'shore/conformance/__main__.py',
  'shore/conformance/_checks.py',
  'shore/conformance/_subject.py',
  install_dir: package_dir / 'conformance',
)

install_data('shore/xarray/__init__.py', 'shore/xarray/_read.py', 'shore/xarray/_write.py', install_dir: package_dir / 'xarray')

# By this, xarray finds its engine.
metadata_dir = package_dir + '-' + meson.project_version() + '.dist-info'
install_data('entry_points.txt', install_dir: metadata_dir)
configure_file(
  input: 'METADATA.in',
  output: 'METADATA',
  configuration: {'version': meson.project_version()},
  install_dir: metadata_dir,
)

# The package finds its library through this link, whatever libdir is and wherever the installation is moved.
install_symlink(
  'libshore.link',
  install_dir: package_dir,
  pointing_to: '../../../..' / get_option('libdir') / 'libshore.so.0',
)
