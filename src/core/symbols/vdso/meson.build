sources += files('vdso_binary.c')
