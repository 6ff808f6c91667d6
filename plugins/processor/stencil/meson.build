# The processor for user functions, the workers that run them, and the command that builds them.
processors += {
  'stencil': {
    'more': files('application.c', 'convert.c', 'function.c', 'mapping.c', 'outflow.c', 'pillars.c', 'reduction.c',
      'signature.c', 'sweep.c', 'window.c'),
    'needs': with_child,
  },
}

# The sanitizers' runtime would catch a function's crash, and would have to suit all that the function loads.
worker_settings = {
  'include_directories': '../../../core/include',
  'override_options': ['b_sanitize=none'],
}
worker_main = static_library('worker_main', 'worker/main.c', kwargs: worker_settings)
foreach name, runner : {'stencil-worker': ['native.c', []], 'stencil-opencl-worker': ['opencl.c', opencl]}
  executable(
    name,
    'worker' / runner[0],
    dependencies: runner[1],
    link_with: worker_main,
    kwargs: worker_settings,
    install: true,
    install_dir: plugin_dir,
  )
endforeach
install_data('worker/stencil_worker.py', install_dir: plugin_dir)

headers_from_programs = run_command(
  'realpath',
  '--canonicalize-missing',
  '--no-symlinks',
  '--relative-to=' + get_option('prefix') / get_option('bindir'),
  get_option('prefix') / get_option('includedir'),
  check: true,
).stdout().strip()
configure_file(
  input: 'shore-stencil.in',
  output: 'shore-stencil',
  configuration: {'headers': headers_from_programs},
  install_dir: get_option('bindir'),
  install_mode: 'rwxr-xr-x',
)
