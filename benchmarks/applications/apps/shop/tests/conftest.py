import httpx
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import StaticPool, create_engine
from sqlalchemy.orm import Session

from shop.database import Base, get_db
from shop.main import app
from shop.models import Coupon, Customer, Product
from shop.payments import Gateway, get_gateway


class FakeBank:
    def __init__(self):
        self.requests = []
        self.status = 200

    def __call__(self, request):
        self.requests.append(request)
        return httpx.Response(self.status, json={"id": "ch_1"})


@pytest.fixture
def db():
    engine = create_engine(
        "sqlite://", connect_args={"check_same_thread": False}, poolclass=StaticPool
    )
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        session.add_all(
            [
                Customer(id=1, token="ada"),
                Customer(id=2, token="root", is_admin=True),
                Product(sku="MUG", name="Mug", price_cents=1200, stock=10),
                Product(sku="POT", name="Teapot", price_cents=4000, stock=3),
                Coupon(code="TEN", percent=10),
            ]
        )
        session.commit()
        yield session


@pytest.fixture
def bank():
    return FakeBank()


@pytest.fixture
def gateway(bank):
    return Gateway(httpx.Client(base_url="http://bank.test", transport=httpx.MockTransport(bank)))


@pytest.fixture
def client(db, gateway):
    app.dependency_overrides = {get_db: lambda: db, get_gateway: lambda: gateway}
    yield TestClient(app, headers={"X-Token": "ada"})
    app.dependency_overrides = {}
