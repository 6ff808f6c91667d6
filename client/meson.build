shore = declare_dependency(include_directories: ['.', '../core/include'])
