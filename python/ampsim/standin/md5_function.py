"""`GLOBAL_FUNCTIONS.hash_md5`, which `dbt.hash` calls.

Teradata has no MD5, so dbt's adapter asks each site to install a function in C under that name.
ampsim cannot run C, so the first request that calls it gets one in SQL.
"""

import re
import threading

import ampsim

NOTE = "The function GLOBAL_FUNCTIONS.hash_md5 was created. On Teradata it has to be installed."

_CALL = re.compile(r"GLOBAL_FUNCTIONS\.hash_md5\(\s*cast\b", re.IGNORECASE)
_EXISTS = "SELECT 1 FROM DBC.TablesV WHERE DatabaseName = 'GLOBAL_FUNCTIONS' AND TableName = 'hash_md5'"
_CREATE = """CREATE FUNCTION GLOBAL_FUNCTIONS.hash_md5 (message VARCHAR(32000) CHARACTER SET UNICODE)
    RETURNS CHAR(32) LANGUAGE SQL CONTAINS SQL DETERMINISTIC COLLATION INVOKER INLINE TYPE 1
    RETURN UPPER(MD5(message))"""
_ONE_AT_A_TIME = threading.Lock()


def install_for(sql: str, system: ampsim.Connection) -> bool:
    """Creates the function if the request calls it as dbt does and it is missing, and tells whether it did."""
    if not _CALL.search(sql):
        return False
    with _ONE_AT_A_TIME, system.session(strict=False) as connection:
        if connection.execute(_EXISTS).fetchone():
            return False
        connection.execute("CREATE DATABASE IF NOT EXISTS GLOBAL_FUNCTIONS")
        connection.execute(_CREATE)
        return True
