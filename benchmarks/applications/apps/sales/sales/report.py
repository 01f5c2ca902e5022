import calendar
import os
from datetime import date
from email.message import EmailMessage
from pathlib import Path

from sales import load, metrics, warehouse


def summary(df) -> str:
    lines = []
    for store, revenue in metrics.revenue_by_store(df).items():
        lines.append("%s: %.2f EUR" % (store, revenue))
    lines.append("Average basket: %.2f EUR" % metrics.average_basket(df))
    lines.append("Best sellers: " + ", ".join(metrics.top_products(df, 3)))
    return "\n".join(lines)


def write_table(table, folder: Path, month: str) -> Path:
    os.makedirs(folder, exist_ok=True)
    path = folder / f"sales-{month}.csv"
    # Accounting opens these in a German Excel.
    table.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig")
    return path


def send(smtp, recipients, month, text, attachment):
    for recipient in recipients:
        message = EmailMessage()
        message["From"] = "reports@example.com"
        message["To"] = recipient
        message["Subject"] = f"Sales in {month}"
        message.set_content(text)
        with open(attachment, "rb") as file:
            data = file.read()
        message.add_attachment(data, maintype="text", subtype="csv", filename=attachment.name)
        smtp.send_message(message)


def run_month(conn, smtp, inbox: Path, out: Path, year: int, month: int, recipients=()):
    last_day = date(year, month, calendar.monthrange(year, month)[1])
    label = last_day.strftime("%Y-%m")
    df = metrics.in_month(load.clean(load.read_inbox(inbox)), year, month)
    if df.empty:
        return None
    df = load.add_revenue(df, warehouse.rates_on(conn, last_day))
    df = load.add_category(df, warehouse.read_catalog(conn))
    warehouse.save_totals(conn, label, metrics.revenue_by_store(df))
    path = write_table(metrics.category_table(df), out, label)
    send(smtp, recipients, label, summary(df), path)
    return path
