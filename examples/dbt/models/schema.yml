version: 2

models:
  - name: crates
    description: Each crate, as it was last reported.
    columns:
      - name: crate_id
        data_tests: [unique]
      - name: grade
        description: A is for the table, B for cooking and C for the press.
        data_tests:
          - accepted_values:
              arguments:
                values: [A, B, C]
      - name: plot_id
        data_tests:
          - relationships:
              arguments:
                to: ref('plots')
                field: plot_id
  - name: crate_stock
    description: The crates, kept up by MERGE.
  - name: weekly_picking
    description: What was reported from each plot in each week.
  - name: plot_yield
    description: The fruit from each plot that can be sold whole.
    config:
      contract:
        enforced: true
    columns:
      - name: plot_id
        data_type: INTEGER
        constraints: [{ type: not_null }, { type: primary_key }]
      - name: variety
        data_type: VARCHAR(20)
      - name: kg
        data_type: DECIMAL(9,1)
        constraints: [{ type: check, expression: kg > 0 }]

unit_tests:
  - name: a_later_report_replaces_an_earlier
    model: crates
    given:
      - input: ref('reports')
        rows:
          - { crate_id: 1, week_number: 1, grade: A, reported_at: "2025-09-01 08:00:00" }
          - { crate_id: 1, week_number: 1, grade: B, reported_at: "2025-09-02 08:00:00" }
    expect:
      rows:
        - { crate_id: 1, grade: B }
