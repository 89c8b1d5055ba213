sources += files(
  'annotate.c',
  'columns.c',
  'decode.c',
  'decode_lines.c',
  'find_function.c',
  'hottest.c',
  'listing.c',
  'listing_fold.c',
  'listing_text.c',
  'visits.c',
)
