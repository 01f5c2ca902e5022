import pandas as pd


def revenue_by_store(df) -> dict[str, float]:
    totals = {}
    for _, row in df.iterrows():
        totals[row["store"]] = totals.get(row["store"], 0.0) + row["revenue"]
    return {store: round(total, 2) for store, total in sorted(totals.items())}


def daily_revenue(df: pd.DataFrame) -> pd.Series:
    return df.set_index("sold_at")["revenue"].resample("D").sum()


def trend(daily, days=7):
    return daily.rolling(days, min_periods=1).mean().round(2)


def average_basket(df):
    sales = df[df["quantity"] > 0]
    if len(sales) == 0:
        return 0.0
    return round(float(sales.groupby("receipt")["revenue"].sum().mean()), 2)


def top_products(df: pd.DataFrame, n: int = 5) -> list[str]:
    totals = df.groupby("sku", as_index=False)["revenue"].sum()
    totals = totals.sort_values(["revenue", "sku"], ascending=[False, True])
    return list(totals["sku"].head(n))


def return_rate(df):
    sold = df[df["quantity"] > 0]["quantity"].sum()
    returned = -df[df["quantity"] < 0]["quantity"].sum()
    return float(returned / sold) if sold else 0.0


def category_table(df):
    return df.pivot_table(
        index="store", columns="category", values="revenue", aggfunc="sum", fill_value=0
    )


def customer_tiers(df):
    def tier(spent):
        if spent >= 500:
            return "gold"
        elif spent >= 100:
            return "silver"
        else:
            return "bronze"

    return df.groupby("customer")["revenue"].sum().apply(tier).to_dict()


def in_month(df, year: int, month: int):
    start = pd.Timestamp(year=year, month=month, day=1, tz="Europe/Berlin")
    end = start + pd.DateOffset(months=1)
    return df[(df["sold_at"] >= start) & (df["sold_at"] < end)]
