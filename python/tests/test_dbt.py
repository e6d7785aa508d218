"""dbt's own Teradata adapter builds `examples/dbt` through the stand-in, on four threads."""

import json
import os
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

import ampsim

DBT = os.environ.get("AMPSIM_DBT") or shutil.which("dbt")
EXAMPLE = Path(__file__).parents[2] / "examples" / "dbt"


@pytest.mark.skipif(DBT is None, reason="dbt is not installed")
@pytest.mark.parametrize("tmode", ["ANSI", "TERA"])
def test_the_example_builds_twice_and_is_documented(tmp_path, tmode):
    project = shutil.copytree(EXAMPLE, tmp_path / "orchard", ignore=shutil.ignore_patterns("target", "*.ampsim"))

    def dbt(*arguments):
        command = [sys.executable, "-m", "ampsim.standin", "--db", "o.ampsim", DBT, *arguments]
        environment = os.environ | {"ORCHARD_TMODE": tmode, "DO_NOT_TRACK": "1"}
        ran = subprocess.run(command, check=False, cwd=project, env=environment, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stderr

    def rows(sql):
        with ampsim.connect(project / "o.ampsim") as connection:
            connection.execute("DATABASE orchard")
            return connection.execute(sql).fetchall()

    costliest = dbt("build")
    assert "model.orchard." in costliest and "ColumnsV" not in costliest
    assert rows("SELECT plot_id, kg FROM plot_yield ORDER BY 1") == [(1, Decimal("38.5")), (2, Decimal("33.5"))]

    # In the second week crate 11 is marked down to C, and plot 3 gives two crates.
    dbt("build", "--vars", "week: 2")
    assert rows("SELECT SUM(kg) FROM plot_yield") == [(Decimal("18.5") + Decimal("33.5") + Decimal("43.5"),)]
    assert rows("SELECT COUNT(*), MAX(grade) FROM crate_stock") == [(6, "C")]
    assert rows("SELECT week_number, SUM(reports) FROM weekly_picking GROUP BY 1 ORDER BY 1") == [(1, 4), (2, 3)]
    assert rows("SELECT COUNT(*), COUNT(dbt_valid_to) FROM crate_history") == [(7, 1)]
    assert rows("SELECT TableName, UserName, AccessRight FROM DBC.AllRightsV") == [("crate_stock", "packer", "R")]
    # The MD5 of the text 10.
    assert rows("SELECT crate_key FROM crate_stock WHERE crate_id = 10") == [("D3D9446802A44259755D38E6D163E820",)]

    dbt("docs", "generate", "--no-compile", "--vars", "week: 2")
    catalog = json.loads((project / "target" / "catalog.json").read_text())
    assert len(catalog["nodes"]) == 7 and not catalog["errors"]
    assert catalog["nodes"]["model.orchard.crate_stock"]["columns"]["grade"]["type"] == "CHARACTER"
    assert catalog["nodes"]["model.orchard.crates"]["columns"]["grade"]["comment"].startswith("A is for the table")
