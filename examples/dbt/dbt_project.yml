name: orchard
version: "1.0.0"
config-version: 2
profile: orchard

flags:
  send_anonymous_usage_stats: false
  version_check: false

vars:
  # The last week whose pickings have been reported: 1 or 2.
  week: 1

seeds:
  orchard:
    plots:
      +index: UNIQUE PRIMARY INDEX (plot_id)
      +column_types:
        variety: VARCHAR(20)
    reports:
      +table_kind: MULTISET
      +index: PRIMARY INDEX (crate_id)
      +column_types:
        kg: DECIMAL(6,1)
        grade: CHAR(1)
        reported_at: TIMESTAMP(0)

models:
  orchard:
    +persist_docs:
      relation: true
      columns: true
