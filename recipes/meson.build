foreach name : ['dtr', 'regression', 'subset_statistics', 'summer_days', 't90p']
  configure_file(input: name + '.json', output: name + '.json', copy: true, install_dir: home_dir / 'recipes')
endforeach
