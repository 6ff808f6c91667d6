plugin_dir = home_dir / 'plugins'
