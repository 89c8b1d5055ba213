sources += files(
  'catalogue.c',
  'clusters.c',
  'event.c',
  'fallback.c',
  'ibs.c',
  'negotiate.c',
  'plan.c',
  'resolve.c',
  'syntax.c',
  'sysfs.c',
  'vendor.c',
)
