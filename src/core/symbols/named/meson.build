sources += files('named_binary.c')
