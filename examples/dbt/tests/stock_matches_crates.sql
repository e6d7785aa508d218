SELECT crate_id, kg, grade FROM {{ ref('crates') }}
MINUS
SELECT crate_id, kg, grade FROM {{ ref('crate_stock') }}
