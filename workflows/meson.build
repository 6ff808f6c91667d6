configure_file(input: 'default.json', output: 'default.json', copy: true, install_dir: home_dir / 'workflows')
