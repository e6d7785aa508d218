{% snapshot crate_history %}
{{ config(unique_key='crate_id', strategy='timestamp', updated_at='reported_at') }}

SELECT crate_id, kg, grade, reported_at FROM {{ ref('crates') }}
{% endsnapshot %}
