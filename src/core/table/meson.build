sources += files('cell.c', 'table.c')
