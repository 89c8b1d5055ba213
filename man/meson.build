install_man('ptop.1', 'ptop-analysis.7', 'ptop-overhead.7', 'ptop-pages.7')
