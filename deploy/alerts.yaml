# Every API process reports on the whole installation, so the rules take the maximum over them.
groups:
  - name: facetry
    rules:
      - alert: FacetryDown
        expr: absent(facetry_broker_up)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No API process answers, or the database is away. Run `facetry doctor`.
      - alert: FacetryBrokerDown
        expr: max by (job) (facetry_broker_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Redis or the broker does not answer. Run `facetry doctor`.
      - alert: FacetryRoleMissing
        expr: max by (job, role) (facetry_role_at_work) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.role }} is making progress.
      - alert: FacetryBacklogOld
        expr: max by (job, queue) (facetry_backlog_age_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Entries of {{ $labels.queue }} wait for over five minutes. Add consumers.
      - alert: FacetryTasksWaiting
        expr: max by (job) (min_over_time(facetry_backlog{queue="facetry.intake"}[10m])) > 100
        labels: {severity: warning}
        annotations:
          summary: Over 100 Celery tasks have been waiting for ten minutes. Add intake workers.
      - alert: FacetryNewDeadLetters
        expr: max by (job) (delta(facetry_dead_letters[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: There are new dead letters. See `facetry dead list`.
      - alert: FacetryLearningFails
        expr: max by (job, collection) (facetry_learning_failed) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Learning fails in {{ $labels.collection }}. See `facetry status`.
      - alert: FacetryLearningBehind
        expr: >-
          max by (job, collection) (facetry_unlearned_verdicts) > 0
          and max by (job, collection) (facetry_model_age_seconds) > 1800
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Verdicts in {{ $labels.collection }} have gone unlearned for half an hour.
      - alert: FacetryReclassificationBehind
        expr: max by (job, collection) (facetry_stale_age_seconds) > 3600
        labels: {severity: warning}
        annotations:
          summary: Suggestions in {{ $labels.collection }} lag by an hour. Add background workers.
      - alert: FacetryRequestsFail
        expr: max by (job) (rate(facetry_failures_total{door="http"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Requests end with status 500. The API's log has the stacks.
      - alert: FacetryOverloaded
        expr: max by (job) (rate(facetry_refusals_total[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Requests are refused with 429 or 503. Add API processes.
