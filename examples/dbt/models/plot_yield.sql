{{ config(materialized='table', table_option='NO FALLBACK') }}

SELECT p.plot_id, p.variety, SUM(c.kg) AS kg
FROM {{ ref('plots') }} AS p
JOIN {{ ref('crates') }} AS c ON c.plot_id = p.plot_id
WHERE c.grade <> 'C'
GROUP BY 1, 2
