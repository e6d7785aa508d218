{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key=['week_number', 'plot_id'],
          table_kind='MULTISET', index='PRIMARY INDEX (plot_id)') }}

SELECT week_number, plot_id, COUNT(*) AS reports, SUM(kg) AS kg
FROM {{ ref('reports') }}
WHERE week_number <= {{ var('week') }}
{% if is_incremental() %}
  AND week_number >= (SELECT MAX(week_number) FROM {{ this }})
{% endif %}
GROUP BY 1, 2
