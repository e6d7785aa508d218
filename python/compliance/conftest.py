"""Runs SQLAlchemy's dialect compliance suite under `strict`, and tallies what it leaves out."""

from collections import Counter

import pytest
from sqlalchemy.testing.plugin import pytestplugin

LEFT_OUT = pytest.StashKey[Counter]()
# The suite skips these tests itself.
JSON_REASONS = ("JSON elements can't be compared portably", "Teradata cannot compare JSON documents.")


def pytest_addoption(pluginmanager):
    pluginmanager.register(pytestplugin)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    from requirements import LACKING_FOR_TESTS, reason_for

    # SQLAlchemy's hook drops the classes whose requirements are not met, without a word.
    unmet = (reason_for(getattr(item.cls, "__requires__", ())) for item in items)
    config.stash[LEFT_OUT] = Counter(filter(None, unmet))
    yield
    for item in items:
        name = f"{getattr(item.cls, '_sa_orig_cls_name', None)}.{item.originalname}"
        if name in LACKING_FOR_TESTS:
            item.add_marker(pytest.mark.skip(LACKING_FOR_TESTS[name]))


def pytest_terminal_summary(config, terminalreporter):
    reasons = config.stash.get(LEFT_OUT, Counter())
    for report in terminalreporter.stats.get("skipped", []):
        message = report.longrepr[2].replace(*JSON_REASONS)
        start = message.find("Teradata ")
        reasons[message if start < 0 else message[start:].partition(".")[0] + "."] += 1
    terminalreporter.section(f"{reasons.total()} left out")
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count:4} {reason}")
