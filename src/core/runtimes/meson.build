sources += files('runtimes.c')
subdir('old_folded')
