"""Code that takes a DataFrame or a SQLAlchemy session."""

from techlead.guard.checks.behavior.check import check_behavior
from techlead.guard.checks.behavior.probe.effects.sql import spell

BY_ROWS = """\
def totals(df):
    sums = {}
    for _, row in df.iterrows():
        key = row["region"] if isinstance(row["region"], str) else "none"
        sums[key] = sums.get(key, 0) + row["amount"]
    return dict(sorted(sums.items()))
"""
BY_GROUPS = """\
def totals(df):
    return df.groupby(df["region"].fillna("none"))["amount"].sum().to_dict()
"""
FRAME_TEST = """\
import pandas as pd

from app import totals


def test_totals():
    frame = pd.DataFrame({"region": ["n", "s", "n"], "amount": [1, 2, 3]})
    assert totals(frame) == {"n": 4, "s": 2}
"""
ORDERS = """\
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column


class Base(DeclarativeBase):
    pass


class Order(Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    status: Mapped[str]


def active(db: Session):
    return db.query(Order).filter(Order.status != "cancelled").count()
"""


def compared(project, new):
    project.settings('checks.types = "off"')
    project.write("test_app.py", FRAME_TEST)
    return project.check(BY_ROWS, new, "--same-behavior").check("behavior")


def test_rows_may_be_summed_by_group(project):
    assert compared(project, BY_GROUPS)["status"] == "passed"


def test_rows_with_no_key_may_not_be_dropped(project):
    assert compared(project, BY_GROUPS.replace('.fillna("none")', ""))["status"] == "failed"


async def test_a_query_that_selects_other_rows_fails(submit):
    result = await check_behavior(submit(ORDERS, ORDERS.replace('!= "cancelled"', '== "open"')))

    assert result.status == "failed"
    assert "active(" in result.detail


async def test_a_difference_on_a_missing_number_only_warns(submit):
    code = "def cheap(df):\n    return df[~(df['price'] > 5)]\n"

    result = await check_behavior(
        submit(code, code.replace("~(df['price'] > 5)", "df['price'] <= 5"))
    )

    assert result.status == "warned"
    assert "(it takes a missing number in the frame)" in result.detail


def test_a_default_of_sql_may_be_spelled_out():
    assert spell("select a from t order by a asc") == spell("SELECT a FROM t ORDER BY a")
    assert spell("select a from t order by a desc") != spell("SELECT a FROM t ORDER BY a")
