project(
  'shore',
  'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2', 'libdir=lib'],
)

compiler = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DSHORE_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wno-missing-field-initializers',
  language: 'c',
)

jansson = dependency('jansson', version: '>= 2.14')
threads = dependency('threads')
libm = compiler.find_library('m')

# libshore and the programs find this directory relative to themselves, so an installation can be moved.
home_dir = get_option('libdir') / 'shore'
libraries_from_programs = run_command(
  'realpath',
  '--canonicalize-missing',
  '--no-symlinks',
  '--relative-to=' + get_option('prefix') / get_option('bindir'),
  get_option('prefix') / get_option('libdir'),
  check: true,
).stdout().strip()

subdir('core')
subdir('core/daemon')
subdir('client')
subdir('plugins')
subdir('workflows')
subdir('recipes')
subdir('bindings')
subdir('bindings/casacore')
subdir('client/command')
subdir('bindings/python')
subdir('examples')
if get_option('tests')
  subdir('tests')
endif
subdir('bench')

install_subdir('docs', install_dir: get_option('datadir') / 'doc/shore', strip_directory: true)
