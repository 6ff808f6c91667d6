foreach file : ['compressed.json', 'default.json', 'graph.json']
  configure_file(input: file, output: file, copy: true, install_dir: home_dir / 'workflows')
endforeach
