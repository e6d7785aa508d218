"""What the suite may test. Each exclusion is of something that Teradata lacks too."""

from sqlalchemy.testing import config, exclusions
from sqlalchemy.testing.requirements import SuiteRequirements

# The suite leaves these out unless a dialect asks for them.
SUPPORTED = """
    autocommit cast_precision_numerics_many_significant_digits check_constraint_reflection comment_reflection
    comment_reflection_full_unicode create_or_replace_view create_table_as create_temp_table_as
    cross_schema_fk_reflection ctes ctes_with_values date_historic datetime_historic datetime_interval
    datetime_literals datetime_timezone datetime_timezone_historic dbapi_lastrowid default_schema_name_switch
    delete_from expression_server_defaults fetch_expression fetch_first fetch_no_order_by fetch_offset_with_options
    fetch_percent fetch_ties float_or_double_precision_behaves_generically foreign_key_constraint_name_reflection
    has_temp_table identity_columns index_ddl_if_exists indexes_check_column_order
    inline_check_constraint_reflection isolation_level json_type legacy_unconditional_json_extract nvarchar_types
    percent_schema_names precision_numerics_enotation_small precision_numerics_many_significant_digits
    precision_numerics_retains_significant_digits reflect_table_options reflects_pk_names regexp_match
    regexp_replace schema_create_delete server_defaults skip_autocommit_rollback supports_bitwise_and
    supports_bitwise_not supports_bitwise_or supports_bitwise_shift supports_bitwise_xor table_ddl_if_exists
    table_value_constructor temp_table_comment_reflection temp_table_names time_timezone timestamp_microseconds
    tuple_in unicode_ddl unique_constraints_reflect_as_index unique_index_reflect_as_unique_constraints update_from
    views window_functions
"""

LACKING = {
    "Teradata has no sequences.": "sequences sequences_optional",
    "Teradata has no RETURNING.": """insert_returning update_returning delete_returning
        insert_executemany_returning insertmanyvalues""",
    "Teradata has no savepoints.": "savepoints",
    "Teradata has no computed columns.": """computed_columns computed_columns_stored
        computed_columns_virtual computed_columns_default_persisted computed_columns_reflect_persisted""",
    "Teradata has no UUID type.": "uuid_data_type",
    "Teradata has no array type that a column can declare without CREATE TYPE.": "array_type",
    "Teradata has no infinite FLOAT.": "infinity_floats",
    "Teradata has no RANGE frame.": "window_range window_range_numeric window_range_non_numeric",
    "Teradata has no WITH before UPDATE or DELETE.": "ctes_with_update_delete",
    "Teradata has no DISTINCT ON.": "supports_distinct_on",
    "Teradata has no collation for a column or a sort.": "order_by_collation column_collation_reflection",
    "Teradata has no comments on constraints.": "constraint_comment_reflection",
    "Teradata has no materialized views.": "materialized_views materialized_views_reflect_pk",
    "Teradata has no temporary views.": "temporary_views",
    "Teradata has no table without columns.": "reflect_tables_no_columns",
    "Teradata has no ON DELETE or ON UPDATE.": """foreign_key_constraint_option_reflection_ondelete
        foreign_key_constraint_option_reflection_onupdate fk_constraint_option_reflection_ondelete_restrict
        fk_constraint_option_reflection_ondelete_noaction fk_constraint_option_reflection_onupdate_restrict""",
    "Teradata has no expressions, INCLUDE or DESC in an index.": """indexes_with_expressions
        reflect_indexes_with_expressions index_reflects_included_columns reflect_indexes_with_ascdesc""",
    "Teradata has no cursors outside procedures and embedded SQL.": "server_side_cursors",
    "Teradata gives no name to a constraint that has none.": "implicitly_named_constraints",
    "Teradata has no identity CACHE, and no error for a value given to an ALWAYS identity.": (
        "identity_columns_standard"
    ),
    "Teradata has no key that lists a column twice.": "repeated_column_foreign_keys repeated_remote_col_foreign_keys",
    "Teradata does not fold names to upper case.": "denormalized_names",
}

# These have no requirement of their own.
LACKING_FOR_TESTS = {
    "ComponentReflectionTest.test_get_unique_constraints": "Teradata has no two unique indexes on the same columns.",
    "FetchLimitOffsetTest.test_fetch_offset_ties_exact_number": "Teradata keeps no order among rows that tie.",
    "PostCompileParamsTest.test_execute_tuple_expanding_plus_literal_execute": (
        "Teradata has no list of tuples after IN."
    ),
    "PostCompileParamsTest.test_execute_tuple_expanding_plus_literal_heterogeneous_execute": (
        "Teradata has no list of tuples after IN."
    ),
}


class Requirements(SuiteRequirements):
    def get_isolation_levels(self, config):
        return {"default": "SERIALIZABLE", "supported": ["SERIALIZABLE", "READ UNCOMMITTED", "AUTOCOMMIT"]}


for name in SUPPORTED.split():
    setattr(Requirements, name, property(lambda self: exclusions.open()))
for reason, names in LACKING.items():
    for name in names.split():
        setattr(Requirements, name, property(lambda self, reason=reason: exclusions.closed(reason)))


def reason_for(names):
    """Why one of these requirements is not met, or None."""
    for name in names:
        for reason in getattr(Requirements(), name).matching_config_reasons(config._current):
            return reason
    return None
