from unittest.mock import Mock

import pytest

from sales import load, metrics, report


def test_missing_columns(tmp_path):
    path = tmp_path / "bad.csv"
    path.write_text("receipt,store\nR1,Berlin\n")
    with pytest.raises(ValueError, match="sold_at"):
        load.read_export(path)


def test_clean(raw):
    df = load.clean(raw)
    assert len(df) == 4
    assert set(df["store"]) == {"Berlin", "Zurich"}


def test_revenue_by_store(df):
    assert metrics.revenue_by_store(df) == {"Berlin": 61.0, "Zurich": 156.0}


def test_daily_revenue(df):
    assert list(metrics.daily_revenue(df)) == [49.0, 156.0, 12.0]


def test_average_basket(df):
    assert metrics.average_basket(df) == 72.33


def test_top_products(df):
    assert metrics.top_products(df, 2) == ["POT", "MUG"]


def test_customer_tiers(df):
    assert metrics.customer_tiers(df) == {"ada": "bronze", "bob": "silver"}


def test_run_month(conn, inbox, tmp_path):
    smtp = Mock()
    path = report.run_month(conn, smtp, inbox, tmp_path / "out", 2024, 3, ["cfo@example.com"])
    assert path.exists()
    assert conn.execute("SELECT COUNT(*) FROM totals").fetchone() == (2,)
    assert smtp.send_message.call_count == 1
