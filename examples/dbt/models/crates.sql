{{ config(materialized='view') }}

WITH received AS (
  SELECT * FROM {{ ref('reports') }} WHERE week_number <= {{ var('week') }}
)
SELECT crate_id, plot_id, kg, grade, week_number, reported_at
FROM received
QUALIFY ROW_NUMBER() OVER (PARTITION BY crate_id ORDER BY reported_at DESC) = 1
