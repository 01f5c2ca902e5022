from datetime import datetime

from shop import orders
from shop.models import Order, Product

TWO_MUGS = {"lines": [{"sku": "MUG", "quantity": 2}]}


def test_needs_a_token(client):
    assert client.get("/orders", headers={"X-Token": "nobody"}).status_code == 401


def test_order(client, db, bank):
    response = client.post("/orders", json=TWO_MUGS)
    assert response.status_code == 201
    assert response.json()["status"] == "paid"
    assert response.json()["total_cents"] == 2890
    assert db.get(Product, "MUG").stock == 8
    assert len(bank.requests) == 1


def test_coupon(client):
    data = {"lines": [{"sku": "POT", "quantity": 2}], "coupon": "TEN"}
    assert client.post("/orders", json=data).json()["total_cents"] == 7200


def test_out_of_stock(client):
    response = client.post("/orders", json={"lines": [{"sku": "POT", "quantity": 9}]})
    assert response.status_code == 409


def test_declined_card(client, db, bank):
    bank.status = 402
    assert client.post("/orders", json=TWO_MUGS).status_code == 402
    assert db.get(Product, "MUG").stock == 10


def test_list(client):
    client.post("/orders", json=TWO_MUGS)
    assert len(client.get("/orders").json()) == 1


def test_cancel(client, db):
    order_id = client.post("/orders", json=TWO_MUGS).json()["id"]
    assert client.post(f"/orders/{order_id}/cancel").json()["status"] == "cancelled"
    assert db.get(Product, "MUG").stock == 10


def test_only_admins_change_products(client):
    assert client.patch("/products/MUG", json={"stock": 50}).status_code == 403
    response = client.patch("/products/MUG", json={"stock": 50}, headers={"X-Token": "root"})
    assert response.json()["stock"] == 50


def test_purge(db):
    db.add(Order(customer_id=1, status="failed", created_at=datetime(2020, 1, 1)))
    db.add(Order(customer_id=1, status="failed"))
    db.commit()
    assert orders.purge_failed(db) == 1
