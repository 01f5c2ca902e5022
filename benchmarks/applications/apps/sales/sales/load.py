"""Read the tills' CSV exports and tidy them."""

import logging
from pathlib import Path

import pandas as pd

log = logging.getLogger(__name__)

REQUIRED = ["receipt", "sold_at", "store", "sku", "quantity", "unit_price", "currency"]


def read_export(path: Path) -> pd.DataFrame:
    df = pd.read_csv(path, dtype={"receipt": str, "sku": str, "customer": str})
    df.columns = [name.strip().lower().replace(" ", "_") for name in df.columns]
    missing = []
    for name in REQUIRED:
        if name not in df.columns:
            missing.append(name)
    if missing:
        raise ValueError(f"{path.name} lacks {', '.join(missing)}")
    return df


def read_inbox(folder: Path) -> pd.DataFrame:
    frames = []
    for path in sorted(folder.glob("*.csv")):
        try:
            frames.append(read_export(path))
        except ValueError as error:
            log.warning("Skipped: %s", error)
    if not frames:
        return pd.DataFrame(columns=REQUIRED)
    return pd.concat(frames, ignore_index=True)


def clean(raw):
    df = raw.copy()
    df["store"] = df["store"].str.strip().str.title()
    df["quantity"] = pd.to_numeric(df["quantity"], errors="coerce")
    df["sold_at"] = pd.to_datetime(df["sold_at"], utc=True).dt.tz_convert("Europe/Berlin")
    df = df.dropna(subset=["sku", "quantity", "unit_price"])
    # A till sends a line again after it was corrected.
    df = df.drop_duplicates(subset=["receipt", "sku"], keep="last")
    df = df[df["quantity"] != 0]
    return df.reset_index(drop=True)


def add_revenue(df: pd.DataFrame, rates: dict[str, float]) -> pd.DataFrame:
    """Add each line's revenue in euros. Returns have a negative quantity."""
    unknown = set(df["currency"]) - set(rates)
    if unknown:
        raise KeyError(f"No rate for {sorted(unknown)}")
    rate = df["currency"].apply(lambda currency: rates[currency])
    return df.assign(revenue=(df["quantity"] * df["unit_price"] * rate).round(2))


def add_category(df, catalog):
    merged = df.merge(catalog[["sku", "category"]], on="sku", how="left")
    merged["category"] = merged["category"].fillna("other")
    return merged
