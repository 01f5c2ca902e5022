import pytest

from sales import load, warehouse

EXPORT = """\
receipt,sold_at,store,sku,quantity,unit_price,currency,customer
R1,2024-03-04T09:15:00Z,berlin,TEA,2,4.50,EUR,ada
R1,2024-03-04T09:15:00Z,berlin,POT,1,40.00,EUR,ada
R2,2024-03-05T12:00:00Z, Zurich,POT,3,50.00,CHF,bob
R2,2024-03-05T12:00:00Z, Zurich,POT,3,50.00,CHF,bob
R3,2024-03-06T16:40:00Z,Berlin,MUG,1,12.00,EUR,ada
"""


@pytest.fixture
def inbox(tmp_path):
    folder = tmp_path / "inbox"
    folder.mkdir()
    (folder / "march.csv").write_text(EXPORT)
    return folder


@pytest.fixture
def raw(inbox):
    return load.read_inbox(inbox)


@pytest.fixture
def df(raw):
    return load.add_revenue(load.clean(raw), {"EUR": 1.0, "CHF": 1.04})


@pytest.fixture
def conn(tmp_path):
    conn = warehouse.connect(tmp_path / "sales.db")
    categories = [("TEA", "food"), ("POT", "kitchen"), ("MUG", "tableware")]
    conn.executemany("INSERT INTO catalog VALUES (?, ?)", categories)
    conn.execute("INSERT INTO rates VALUES ('CHF', '2024-03-01', 1.04)")
    conn.commit()
    yield conn
    conn.close()
