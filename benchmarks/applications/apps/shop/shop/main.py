from fastapi import Depends, FastAPI, Header, HTTPException, Query
from sqlalchemy import select
from sqlalchemy.orm import Session

from shop import orders
from shop.database import get_db
from shop.models import Customer, Order, Product
from shop.payments import PaymentError, get_gateway
from shop.schemas import OrderIn, OrderOut, ProductPatch

app = FastAPI(title="Shop")


def current_customer(x_token: str = Header(""), db: Session = Depends(get_db)) -> Customer:
    customer = db.scalar(select(Customer).where(Customer.token == x_token))
    if customer is None or customer.disabled_at is not None:
        raise HTTPException(401, "Not signed in")
    return customer


def require_admin(customer: Customer = Depends(current_customer)):
    if not customer.is_admin:
        raise HTTPException(403, "Admins only")


@app.post("/orders", response_model=OrderOut, status_code=201)
def create_order(
    data: OrderIn,
    customer: Customer = Depends(current_customer),
    db: Session = Depends(get_db),
    gateway=Depends(get_gateway),
):
    try:
        return orders.place_order(db, gateway, customer.id, data)
    except orders.OrderError as error:
        raise HTTPException(409, str(error)) from error
    except PaymentError as error:
        raise HTTPException(402, str(error)) from error


@app.get("/orders", response_model=list[OrderOut])
def list_orders(
    page: int = Query(1, ge=1),
    customer: Customer = Depends(current_customer),
    db: Session = Depends(get_db),
):
    query = db.query(Order).filter(Order.customer_id == customer.id).order_by(Order.id.desc())
    return query.offset((page - 1) * 20).limit(20).all()


@app.post("/orders/{order_id}/cancel", response_model=OrderOut)
def cancel_order(
    order_id: int,
    customer: Customer = Depends(current_customer),
    db: Session = Depends(get_db),
    gateway=Depends(get_gateway),
):
    order = db.get(Order, order_id)
    if order is None:
        raise HTTPException(404, "No such order")
    if order.customer_id != customer.id and not customer.is_admin:
        raise HTTPException(404, "No such order")
    try:
        orders.cancel_order(db, gateway, order)
    except orders.OrderError as error:
        raise HTTPException(409, str(error)) from error
    return order


@app.patch("/products/{sku}", dependencies=[Depends(require_admin)])
def update_product(sku: str, patch: ProductPatch, db: Session = Depends(get_db)):
    product = db.get(Product, sku)
    if product is None:
        raise HTTPException(404, "No such product")
    if patch.name is not None:
        product.name = patch.name
    if patch.price_cents is not None:
        product.price_cents = patch.price_cents
    if patch.stock is not None:
        product.stock = patch.stock
    db.commit()
    return {"sku": sku, "price_cents": product.price_cents, "stock": product.stock}
