unit_tests += [
  ['queries', files('made_up.c', 'test_queries.c'), [core]],
  ['budget', files('made_up.c', 'test_budget.c'), [core]],
  ['digest', files('made_up.c', 'test_digest.c'), [core]],
  ['companion', files('test_companion.c'), [core]],
  ['churn', files('churn.c', 'test_churn.c'), [scene]],
  ['churn-code', files('test_churn_code.c'), [core]],
  ['tasks', files('test_tasks.c'), [core]],
]
