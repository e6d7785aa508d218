{{ config(materialized='incremental', incremental_strategy='merge', unique_key='crate_id',
          index='UNIQUE PRIMARY INDEX (crate_id)', grants={'select': ['packer']}) }}

SELECT crate_id, {{ dbt.hash('crate_id') }} AS crate_key, kg, grade, reported_at,
       {{ dbt.dateadd('day', 90, 'CAST(reported_at AS DATE)') }} AS best_before
FROM {{ ref('crates') }}
{% if is_incremental() %}
WHERE reported_at > (SELECT MAX(reported_at) FROM {{ this }})
{% endif %}
