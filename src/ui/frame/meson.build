sources += files(
  'dispatch.c',
  'focus.c',
  'footer.c',
  'header.c',
  'jobs.c',
  'keys.c',
  'message.c',
  'prompt.c',
  'saving.c',
  'stack.c',
  'status.c',
  'tabs.c',
)
