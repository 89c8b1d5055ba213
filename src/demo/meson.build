demo_folder = get_option('libexecdir') / 'ptop'
config.set_quoted('DEMO_INSTALLED_PATH', get_option('prefix') / demo_folder / 'ptop-demo')
# From the folder of the installed ptop, so that a moved installation still finds it.
config.set_quoted(
  'DEMO_RELATIVE_PATH',
  '..' / demo_folder / 'ptop-demo',
)

# Built as real programs are, whatever ptop is built with: optimised, and with no frame pointers.
demo = executable(
  'ptop-demo',
  files('jit.c', 'loader.c', 'main.c', 'rules.c'),
  c_args: strict_warnings + ['-g', '-fomit-frame-pointer', '-fno-optimize-sibling-calls'],
  dependencies: dependency('threads'),
  override_options: ['b_sanitize=none', 'b_lto=false', 'optimization=2'],
  install: true,
  install_dir: demo_folder,
)
