# One library a layer. Only cli links more than core, which keeps the layers apart.
source_root = include_directories('.')

subdir('core')
subdir('pmu')
subdir('output')
subdir('ui')
subdir('cli')

configure_file(output: 'config.h', configuration: config)
