import os
import time

import httpx


class PaymentError(Exception):
    pass


class Gateway:
    def __init__(self, client: httpx.Client):
        self.client = client

    def charge(self, order_id: int, cents: int) -> str:
        body = {"amount": cents, "currency": "EUR"}
        headers = {"Idempotency-Key": "order-" + str(order_id)}
        for attempt in range(3):
            response = self.client.post("/charges", json=body, headers=headers, timeout=20)
            if response.status_code < 500:
                break
            time.sleep(0.1 * 2**attempt)
        if not response.is_success:
            raise PaymentError(f"The gateway answered {response.status_code}")
        return response.json()["id"]

    def refund(self, charge_id):
        response = self.client.post(f"/charges/{charge_id}/refund")
        if not response.is_success:
            raise PaymentError(f"The gateway answered {response.status_code}")


def get_gateway():
    with httpx.Client(base_url=os.environ["PAYMENTS_URL"]) as client:
        yield Gateway(client)
