"""What the compliance suite does not test: URLs, transactions, Teradata's DDL and the ORM."""

import datetime as dt
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import sqlalchemy as sa
from sqlalchemy import orm

import ampsim
from ampsim.testing import assert_cost


@pytest.fixture
def engine():
    return sa.create_engine("ampsim://?amps=4&strict=true")


def run(engine, statement):
    with engine.begin() as connection:
        result = connection.exec_driver_sql(statement) if isinstance(statement, str) else connection.execute(statement)
        return result.all() if result.returns_rows else None


def table(engine, *items, name="t", **options):
    made = sa.Table(name, sa.MetaData(), *items, **options)
    made.create(engine)
    return made


def ddl(engine, name="t"):
    return " ".join(run(engine, f"SHOW TABLE {name}")[0][0].split())


def test_the_manual():
    page = (Path(__file__).parents[2] / "docs/guide/sqlalchemy.md").read_text()
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    exec("\n".join(examples), {"__name__": __name__})  # noqa: S102


def test_an_engine_in_memory_is_one_system_of_its_own(engine):
    numbers = table(engine, sa.Column("id", sa.Integer, primary_key=True))
    engine.dispose()
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: run(engine, numbers.insert()), range(20)))
    assert run(engine, sa.select(sa.func.count(numbers.c.id.distinct()))) == [(20,)]
    assert sa.inspect(sa.create_engine("ampsim://")).get_table_names() == []


def test_a_file_keeps_what_was_committed(tmp_path):
    path = tmp_path / "shop.ampsim"
    engine = sa.create_engine(f"ampsim:///{path}?amps=32&row_us=3")
    run(engine, table(engine, sa.Column("n", sa.Integer)).insert().values(n=1))
    assert run(engine, "SHOW row_us") == [("3",)]
    with engine.connect() as connection:
        connection.exec_driver_sql("INSERT INTO t VALUES (2)")
    engine.dispose()
    with ampsim.connect(path) as connection:
        assert (connection.amps, connection.execute("SELECT n FROM t").fetchall()) == (32, [(1,)])


@pytest.mark.parametrize(
    "url", ["ampsim://shop.ampsim", "ampsim://?amps=many", "ampsim://?strict=perhaps", "ampsim://?amp=4"]
)
def test_a_wrong_url_is_refused(url):
    with pytest.raises((sa.exc.ArgumentError, sa.exc.ProgrammingError)):
        sa.create_engine(url).connect()


@pytest.mark.parametrize(("mode", "kept"), [("ansi", [(1,), (2,)]), ("teradata", [])])
def test_a_failure_never_commits_half_a_transaction(mode, kept):
    engine = sa.create_engine(f"ampsim://?transaction_mode={mode}&strict=true")
    keys = table(engine, sa.Column("id", sa.Integer, primary_key=True))
    with engine.connect() as connection:
        connection.execute(keys.insert().values(id=1))
        with pytest.raises(sa.exc.IntegrityError):
            connection.execute(keys.insert().values(id=1))
        connection.execute(keys.insert().values(id=2))
        if kept:
            connection.commit()
        else:
            with pytest.raises(sa.exc.OperationalError, match="Nothing was committed"):
                connection.commit()
    assert run(engine, keys.select().order_by("id")) == kept


def test_ddl_commits_and_later_changes_can_be_rolled_back(engine):
    with engine.connect() as connection:
        connection.exec_driver_sql("/* plain SQL */ CT t (n INTEGER)")
        connection.exec_driver_sql("COLLECT STATISTICS COLUMN (n) ON t")
        connection.exec_driver_sql("INSERT INTO t VALUES (1)")
        with pytest.raises(sa.exc.CompileError, match="no savepoints"):
            connection.begin_nested()
        connection.rollback()
    assert run(engine, "SELECT * FROM t") == []


def test_locks_follow_the_isolation_level_and_for_update(engine):
    keys = table(engine, sa.Column("id", sa.Integer, primary_key=True))
    run(engine, keys.insert())
    with engine.connect() as writer:
        writer.execute(keys.select().with_for_update())
        with pytest.raises(sa.exc.OperationalError, match="7423"):
            run(engine, keys.select().with_for_update(read=True, nowait=True))
        writer.execute(keys.insert())
        assert len(run(engine.execution_options(isolation_level="READ UNCOMMITTED"), keys.select())) == 2


def column(name, type_=sa.Integer, **options):
    return sa.Column(name, type_, **options)


MONTHS = "RANGE_N(d BETWEEN DATE '2024-01-01' AND DATE '2024-12-31' EACH INTERVAL '1' MONTH)"


@pytest.mark.parametrize(
    ("columns", "options", "ending"),
    [
        ([column("a"), column("b")], {}, ") PRIMARY INDEX ( a );"),
        ([column("a", sa.Text)], {}, ") NO PRIMARY INDEX;"),
        ([column("a", index=True)], {}, ") NO PRIMARY INDEX INDEX ix_t_a ( a );"),
        ([column("a", primary_key=True, index=True)], {}, ") UNIQUE PRIMARY INDEX ( a );"),
        ([column("a", primary_key=True, unique=True)], {}, "KEY ( a )) UNIQUE PRIMARY INDEX ( a );"),
        ([column("a"), column("b", unique=True)], {}, ") PRIMARY INDEX ( a ) UNIQUE INDEX ( b );"),
        ([column("a", unique=True)], {}, "UNIQUE INDEX ( a );"),
        ([column("a"), column("b", index=True)], {"ampsim_primary_index": "b"}, ") PRIMARY INDEX ( b );"),
        ([column("a"), column("b")], {"ampsim_unique_primary_index": ["b", "a"]}, ") UNIQUE PRIMARY INDEX ( b, a );"),
        ([column("a")], {"ampsim_primary_index": []}, ") NO PRIMARY INDEX;"),
        (
            [column("a"), column("d", sa.Date)],
            {"ampsim_partition_by": MONTHS},
            f") PRIMARY INDEX ( a ) PARTITION BY {MONTHS};",
        ),
        (
            [column("a", primary_key=True), column("d", sa.Date)],
            {"ampsim_partition_by": MONTHS},
            f") PRIMARY INDEX ( a ) PARTITION BY {MONTHS};",
        ),
        ([column("a")], {"prefixes": ["GLOBAL TEMPORARY"], "ampsim_preserve_rows": False}, " ON COMMIT DELETE ROWS;"),
    ],
)
def test_where_rows_go(engine, columns, options, ending):
    table(engine, *columns, **options)
    assert ddl(engine).startswith("CREATE MULTISET")
    assert ddl(engine).endswith(ending)


def test_a_reflected_table_is_created_as_it_was(engine):
    parent = 'CREATE TABLE parent ("key" INTEGER NOT NULL PRIMARY KEY)'
    run(engine, parent)
    run(
        engine,
        """CREATE SET TABLE t, FALLBACK (
          id BIGINT NOT NULL GENERATED ALWAYS AS IDENTITY (START WITH -5 INCREMENT BY -2 MINVALUE -99 CYCLE),
          "a, (b"""
        + '"'
        + f""" CHAR(3) CHARACTER SET LATIN NOT CASESPECIFIC DEFAULT 'x,)',
          word VARCHAR(9) CHARACTER SET UNICODE NOT NULL, story CLOB(500), d DATE, tiny BYTEINT,
          price DECIMAL(9,2), exact NUMBER(*,3), free NUMBER, raw VARBYTE(4), picture BLOB,
          lap INTERVAL HOUR(3) TO SECOND(2), term INTERVAL YEAR(4) TO MONTH, clock TIME(0),
          moment TIMESTAMP(3) WITH TIME ZONE, stay PERIOD(TIMESTAMP(0)), owner INTEGER,
          CONSTRAINT cheap CHECK (price < 100 AND word <> ')'), CONSTRAINT one_word UNIQUE (word),
          CONSTRAINT owned FOREIGN KEY (owner) REFERENCES WITH NO CHECK OPTION parent ("key"))
        PRIMARY INDEX (owner, "a, (b") PARTITION BY {MONTHS} INDEX by_day (d, tiny) ORDER BY VALUES (d)""",
    )
    metadata = sa.MetaData()
    metadata.reflect(engine)
    other = sa.create_engine("ampsim://?strict=true")
    metadata.create_all(other)
    assert ddl(other) == ddl(engine)


def test_volatile_tables_and_ordered_indexes_are_reflected():
    with sa.create_engine("ampsim://").connect() as connection:
        table(connection, column("id", primary_key=True), column("flag", sa.Boolean), prefixes=["TEMPORARY"])
        connection.exec_driver_sql("CREATE UNIQUE INDEX i ON t (flag, id DESC)")
        inspector = sa.inspect(connection)
        assert (inspector.get_table_names(), inspector.get_temp_table_names()) == ([], ["t"])
        assert [type(it["type"]) for it in inspector.get_columns("T")] == [sa.INTEGER, sa.BOOLEAN]
        assert inspector.get_indexes("t") == [{"name": "i", "column_names": ["flag", "id"], "unique": True}]


def queries(t):
    c, other = t.c, t.alias()
    both = sa.union(sa.select(c.id).where(c.id < 4), sa.select(c.n).where(c.n > 1))
    rank = sa.func.row_number().over(order_by=c.id.desc())
    shadow = (-c.id).label("n")
    numbers = sa.select(sa.literal(1).label("n")).cte(recursive=True)
    numbers = numbers.union_all(sa.select(numbers.c.n + 1).where(numbers.c.n < 200))
    yield sa.select(
        c.id, c.n > 1, ~(c.n > 1) | c.flag, sa.not_(c.flag), c.flag.is_(True), c.flag.is_not(False)
    ).order_by(c.id)
    yield sa.select(c.id).where((c.n > 1) == c.flag).order_by(c.n.is_(None), c.id)
    yield sa.select(c.id, sa.case((c.flag, "y"), (~c.flag, "n"), else_="?")).order_by(c.id)
    yield sa.select(c.id, sa.exists().where(other.c.n == c.id), ~sa.exists().where(other.c.n == c.id)).order_by(c.id)
    yield sa.select(c.id).join(other, other.c.flag).where(c.flag).order_by(c.id)
    yield sa.select(
        sa.func.sum(sa.cast(c.n > 1, sa.Integer)),
        sa.func.count().filter(c.flag),
        sa.func.count(c.n.distinct()).filter(c.id > 2),
    )
    yield sa.select(c.id, c.id / 4, c.id // 4, c.id % 4, c.n.is_distinct_from(2), c.n.in_([]), c.n.not_in([])).order_by(
        c.id
    )
    yield sa.select(c.id, c.n.between(1, 2)).where(~c.id.between(2, 3), sa.cast(c.id > 1, sa.Boolean)).order_by(c.id)
    yield sa.select(c.n).distinct().order_by(c.n.desc().nulls_last()).limit(2).offset(1)
    yield sa.select((c.id % 3).label("r")).distinct().order_by("r").limit(2)
    yield sa.select(c.id, rank).order_by(rank).limit(3)
    yield sa.select(shadow).order_by(shadow).limit(2).offset(1)
    yield sa.select(shadow).order_by(sa.desc("n")).offset(7)
    yield sa.select(c.n, c.id).order_by(sa.text("1 desc, 2")).limit(4).offset(2)
    yield sa.select(c.n, sa.func.count().label("k")).group_by(c.n).order_by("k", c.n).offset(1)
    yield sa.select(
        c.id, sa.select(other.c.id).where(other.c.n == c.n).order_by(other.c.id.desc()).limit(1).scalar_subquery()
    ).order_by(c.id)
    yield sa.select(c.id).where(c.id.in_(sa.select(c.id).order_by(c.id.desc()).limit(2).offset(1))).order_by(c.id)
    yield sa.select(sa.func.count()).select_from(sa.select(c.id).order_by(c.n).subquery())
    yield both.order_by(sa.desc("id")).limit(2).offset(1)
    yield sa.union_all(sa.select(numbers.c.n), sa.select(c.id)).order_by(sa.desc("n")).limit(2)
    yield sa.union_all(sa.select(sa.literal("a").label("w")), sa.select(sa.literal("longer"))).order_by("w")
    yield sa.select(c.id).where(sa.tuple_(c.id, c.n).in_([(1, 1), (2, 0), (6, 2)])).order_by(c.id)
    yield sa.select(c.id).where(sa.tuple_(c.id, c.n).not_in([(1, 1), (3, 0)])).order_by(c.id)
    yield sa.select(c.id, sa.func.sum(c.id).over(order_by=c.id, rows=(-1, 0))).order_by(c.id)
    yield sa.select(sa.func.aggregate_strings(sa.literal("a b"), "; ")).where(c.id < 4)


def test_queries_answer_as_sqlite_does(engine):
    sqlite = sa.create_engine("sqlite://")
    rows = [{"id": n, "n": None if n == 3 else n % 4, "flag": [True, False, None][n % 3]} for n in range(1, 10)]
    t = table(engine, column("id", primary_key=True), column("n"), column("flag", sa.Boolean))
    t.create(sqlite)
    for each in (engine, sqlite):
        run(each, t.insert().values(rows))
        run(each, t.update().where(t.c.id > 7).values(flag=t.c.n > 0))
    for query in queries(t):
        assert run(engine, query) == run(sqlite, query), query


def test_differences_of_times_and_casts_that_may_fail(engine):
    noon = dt.datetime(2024, 2, 28, 12, tzinfo=dt.UTC)
    later = noon + dt.timedelta(days=400, microseconds=5)
    query = sa.select(sa.literal(later) - noon, sa.literal(dt.time(1)) - dt.time(3), sa.try_cast("x", sa.Integer))
    assert run(engine, query) == [(later - noon, dt.timedelta(hours=-2), None)]


def test_the_dictionary_is_reflected(engine):
    databases = sa.Table("DatabasesV", sa.MetaData(), schema="DBC", autoload_with=engine)
    assert ("DBC",) in run(engine, sa.select(databases.c.DatabaseName))


def test_a_list_of_keys_is_looked_up(engine):
    t = table(engine, column("a", primary_key=True), column("b", primary_key=True))
    run(engine, t.insert().values([(n, n) for n in range(50)]))
    with engine.connect() as connection:
        result = connection.execute(t.select().where(sa.tuple_(t.c.a, t.c.b).in_([(7, 7)])))
        assert_cost(result, max_amps=1, max_block_reads=1)


def test_the_orm(engine):
    class Base(orm.DeclarativeBase):
        pass

    class User(Base):
        __tablename__ = "user"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True, index=True)
        title: orm.Mapped[str] = orm.mapped_column(unique=True)
        joined: orm.Mapped[dt.datetime] = orm.mapped_column(server_default=sa.func.now())
        orders: orm.Mapped[list["Order"]] = orm.relationship(cascade="all, delete", order_by="Order.id")

    class Order(Base):
        __tablename__ = "order"
        id: orm.Mapped[int] = orm.mapped_column(sa.Identity(start=100, increment=10), primary_key=True)
        user_id: orm.Mapped[int] = orm.mapped_column(sa.ForeignKey("user.id"))
        paid: orm.Mapped[bool] = orm.mapped_column(server_default=sa.false())

    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        users = [User(title=title, orders=[Order(), Order(paid=True)]) for title in ("a", "A", "b")]
        session.add_all(users)
        session.commit()
        assert [user.id for user in users] == [1, 2, 3]
        assert isinstance(users[0].joined, dt.datetime)
        session.expunge_all()
        for load in (orm.joinedload, orm.selectinload, orm.subqueryload):
            query = sa.select(User).options(load(User.orders)).order_by(User.id).limit(1).offset(1)
            user = session.scalars(query).unique().one()
            assert [(order.id, order.paid) for order in user.orders] == [(120, False), (130, True)]
            session.expunge_all()
        assert session.query(User).join(User.orders).distinct().order_by(User.id.desc()).first().title == "b"
        assert session.query(session.query(User).filter(User.orders.any(Order.paid)).exists()).scalar() is True
        session.delete(session.get(User, 1))
        session.execute(sa.update(Order).where(Order.user_id == User.id, User.title == "b").values(paid=True))
        session.commit()
        assert session.query(Order).filter(Order.paid).count() == 3
        assert type(session.query(Order).count()) is int
    Base.metadata.drop_all(engine)


@pytest.fixture
def numbers(engine):
    made = table(engine, sa.Column("n", sa.Integer), sa.Column("x", sa.Float))
    run(engine, made.insert().values([{"n": n, "x": 1e300} for n in (*range(1, 10), None)]))
    return made


def test_a_quotient_keeps_its_fraction_whatever_is_known_of_the_divisor(engine, numbers):
    class Quantity(sa.TypeDecorator):
        impl, cache_ok = sa.Integer, True

    n, x = numbers.c
    divisors = [sa.func.nullif(n, 0), sa.column("n"), sa.literal_column("n"), sa.type_coerce(n, Quantity)]
    quotients = [(n + 1) / divisor for divisor in divisors]
    query = sa.select(*quotients, x / sa.func.nullif(x, 0))
    assert run(engine, query.where(n == 4)) == [(1.25, 1.25, 1.25, 1.25, 1)]


@pytest.mark.parametrize(
    "order, page",
    [
        ("1 DESC NULLS LAST", [8, 7]),
        ("1 desc nulls first", [9, 8]),
        ("1 NULLS LAST", [2, 3]),
        ("COALESCE(x, 0), 1 DESC", [8, 7]),
        ("1 /* newest, first */ DESC", [8, 7]),
    ],
)
def test_a_page_follows_a_position_in_a_textual_order(engine, numbers, order, page):
    query = sa.select(numbers.c.n).order_by(sa.text(order)).offset(1).limit(2)
    assert [n for (n,) in run(engine, query)] == page


def test_two_minus_signs_start_no_comment(engine, numbers):
    eight = -sa.literal(-8, literal_execute=True)
    assert run(engine, sa.select(numbers.c.n).where(numbers.c.n > eight)) == [(9,)]


def test_a_comment_does_not_split_an_insert_of_several_rows(engine, numbers):
    run(engine, numbers.insert().prefix_with("/* Ada's (late) rows */").values([{"n": 10}, {"n": 11}]))
    assert run(engine, sa.select(sa.func.count(sa.text("*")).filter(numbers.c.n > 9))) == [(2,)]
