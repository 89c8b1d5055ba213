sources += files(
  'catalogue.c',
  'clusters.c',
  'event.c',
  'event_set.c',
  'fallback.c',
  'ibs.c',
  'negotiate.c',
  'resolve.c',
  'syntax.c',
  'sysfs.c',
  'vendor.c',
)
