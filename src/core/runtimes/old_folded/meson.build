sources += files('old_folded.c')
