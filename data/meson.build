# The completions come from ptop --help, which a cross build may be unable to run.
if not meson.can_run_host_binaries()
  subdir_done()
endif

foreach shell, place : {
  'bash': ['ptop', 'bash-completion/completions'],
  'zsh': ['_ptop', 'zsh/site-functions'],
  'fish': ['ptop.fish', 'fish/vendor_completions.d'],
}
  custom_target(
    shell + '-completion',
    output: place[0],
    command: [find_program('python3'), files('completions.py'), ptop, shell],
    depend_files: 'completion.' + shell + '.in',
    capture: true,
    install: true,
    install_dir: get_option('datadir') / place[1],
    install_mode: 'rw-r--r--',
  )
endforeach
