import sqlite3

import pandas as pd

SCHEMA = """
CREATE TABLE IF NOT EXISTS catalog (sku TEXT PRIMARY KEY, category TEXT);
CREATE TABLE IF NOT EXISTS rates (currency TEXT, day TEXT, rate REAL, PRIMARY KEY (currency, day));
CREATE TABLE IF NOT EXISTS totals (month TEXT, store TEXT, revenue REAL NOT NULL);
"""


def connect(path) -> sqlite3.Connection:
    conn = sqlite3.connect(path)
    conn.executescript(SCHEMA)
    return conn


def read_catalog(conn):
    return pd.read_sql("SELECT sku, category FROM catalog", conn)


def rates_on(conn, day):
    """The latest rate of each currency that was known on that day."""
    rates = {"EUR": 1.0}
    query = "SELECT currency, rate FROM rates WHERE day <= ? ORDER BY day"
    for currency, rate in conn.execute(query, (day.isoformat(),)):
        rates[currency] = rate
    return rates


def save_totals(conn: sqlite3.Connection, month: str, totals: dict[str, float]) -> None:
    try:
        conn.execute("DELETE FROM totals WHERE month = ?", (month,))
        for store, revenue in totals.items():
            conn.execute("INSERT INTO totals VALUES (?, ?, ?)", (month, store, revenue))
        conn.commit()
    except BaseException:
        conn.rollback()
        raise
