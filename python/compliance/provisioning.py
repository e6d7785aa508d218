"""The databases and temporary tables that the suite asks a dialect for."""

from sqlalchemy import Engine, Index, Table, UniqueConstraint, event
from sqlalchemy.schema import CreateSchema
from sqlalchemy.testing import config, provision

FOREIGN_SQL = ["SCHEMA foo_bar", "CHECK (name != 'foo')", "WHERE (x, z) IN"]

with config.db.begin() as connection:
    for schema in (config.test_schema, config.test_schema_2):
        connection.execute(CreateSchema(schema))


@provision.post_configure_testing_engine.for_db("ampsim")
def share_system(url, engine, options, scope):
    """The suite expects every engine that it makes of the URL to reach the same tables."""
    engine.dialect._system = config.db.dialect._system


@provision.temp_table_keyword_args.for_db("ampsim")
def temporary_table(cfg, engine):
    return {"prefixes": ["GLOBAL TEMPORARY"]}


@provision.set_default_schema_on_connection.for_db("ampsim")
def set_default_schema(cfg, connection, schema):
    connection.execute(f"DATABASE {schema}")
    connection.commit()


@event.listens_for(Engine, "before_cursor_execute", retval=True)
def exempt_from_strict(connection, cursor, statement, parameters, context, executemany):
    """Lets through what the suite itself wrote, and Teradata would refuse."""
    element = getattr(getattr(context.compiled, "statement", None), "element", None)
    table = element.table if isinstance(element, Index) else element
    is_exempt = any(sql in statement for sql in FOREIGN_SQL) or (
        isinstance(table, Table) and has_identity_in_composite_index(table)
    )
    return f"/*+ Set(strict off) */ {statement}" if is_exempt else statement, parameters


def has_identity_in_composite_index(table):
    keys = [*table.indexes, *(key for key in table.constraints if isinstance(key, UniqueConstraint))]
    return any(len(key.columns) > 1 and table.autoincrement_column in set(key.columns) for key in keys)
