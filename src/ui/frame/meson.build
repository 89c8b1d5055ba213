sources += files(
  'actions.c',
  'commands.c',
  'conversation.c',
  'footer.c',
  'header.c',
  'jobs.c',
  'loop.c',
  'prompt.c',
  'selecting.c',
)
