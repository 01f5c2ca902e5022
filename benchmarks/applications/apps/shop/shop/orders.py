from datetime import date, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from shop.models import Coupon, Line, Order, Product, utcnow
from shop.payments import Gateway, PaymentError
from shop.schemas import OrderIn


class OrderError(Exception):
    pass


def discount_percent(db: Session, code: str | None, today: date) -> int:
    if not code:
        return 0
    coupon = db.query(Coupon).filter(Coupon.code == code.strip().upper()).first()
    if coupon is None:
        raise OrderError("Unknown coupon")
    if coupon.valid_until is not None and coupon.valid_until < today:
        raise OrderError("The coupon has expired")
    return coupon.percent


def total_cents(lines, percent):
    subtotal = 0
    for line in lines:
        subtotal += line.product.price_cents * line.quantity
    subtotal -= subtotal * percent // 100
    shipping = 0 if subtotal >= 5000 else 490
    return subtotal + shipping


def release_stock(order):
    for line in order.lines:
        line.product.stock += line.quantity


def place_order(db: Session, gateway: Gateway, customer_id: int, data: OrderIn) -> Order:
    order = Order(customer_id=customer_id)
    for item in data.lines:
        product = db.get(Product, item.sku)
        if product is None or product.stock < item.quantity:
            raise OrderError(f"{item.sku} is not available")
        product.stock -= item.quantity
        order.lines.append(Line(product=product, quantity=item.quantity))
    order.total_cents = total_cents(order.lines, discount_percent(db, data.coupon, date.today()))
    db.add(order)
    db.commit()
    try:
        order.charge_id = gateway.charge(order.id, order.total_cents)
    except PaymentError:
        order.status = "failed"
        release_stock(order)
        db.commit()
        raise
    order.status = "paid"
    db.commit()
    return order


def cancel_order(db, gateway, order):
    if order.status != "paid":
        raise OrderError("Only a paid order can be cancelled")
    gateway.refund(order.charge_id)
    order.status = "cancelled"
    release_stock(order)
    db.commit()


def purge_failed(db: Session, days: int = 30) -> int:
    cutoff = utcnow() - timedelta(days=days)
    query = select(Order).where(Order.status == "failed").where(Order.created_at < cutoff)
    stale = db.scalars(query).all()
    for order in stale:
        db.delete(order)
    db.commit()
    return len(stale)
