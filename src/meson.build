# One library a layer. Only cli links more than core, which keeps the layers apart.
source_root = include_directories('.')

# Compiles a text file in, as the array that extra_args names.
embed = generator(
  find_program('../scripts/embed-text'),
  output: '@PLAINNAME@.h',
  arguments: ['@EXTRA_ARGS@', '@INPUT@'],
  capture: true,
)

subdir('core')
subdir('pmu')
subdir('output')
subdir('ui')
subdir('demo')
subdir('cli')

configure_file(output: 'config.h', configuration: config)
