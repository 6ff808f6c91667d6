daemon_program = executable(
  'shored',
  'answer.c',
  'arguments.c',
  'control.c',
  'descriptors.c',
  'dictionary.c',
  'exchange.c',
  'greeting.c',
  'launch.c',
  'main.c',
  'monitoring.c',
  'reception.c',
  'rights.c',
  'routing.c',
  'scheduler.c',
  'sessions.c',
  'settings.c',
  'task.c',
  'transfer.c',
  'workers.c',
  dependencies: core,
  # So that libzmq finds the accept4 of descriptors.c.
  link_args: '-Wl,--export-dynamic-symbol=accept4',
  install: true,
)

configure_file(
  input: 'shored.service.in',
  output: 'shored.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install_dir: 'lib/systemd/system',
)
