sources += files('go_binary.c')
