"""A system of record for orders: a table in PostgreSQL, and an HTTP service in front of it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import psycopg
import pytest

from tests.support.talks import talk


def shipment(order, result=None, **fields):
    call = ("create_shipment", {"order_id": order}, result or {"ok": True})
    messages = talk(f"Please ship order {order}.", call, "Your order has been shipped.", "Bye")
    return {
        "conversation_id": f"c-{order}",
        "customer_id": f"u-{order}",
        "messages": messages,
    } | fields


def shipping_policy(verifier=None, **rule):
    action = {"name": "ship", "expected_state": {"status": "shipped"}, "window": "3s"} | rule
    if verifier:
        return {
            "actions": [action | {"verifier": "orders"}],
            "verifiers": [{"name": "orders"} | verifier],
        }
    return {"actions": [action]}


class Orders:
    def __init__(self, database_url):
        self.down, self.paths = False, []
        self.errors = {}  # the HTTP status that each of these orders answers with
        self.database = psycopg.connect(database_url, autocommit=True)
        self.database.execute("CREATE TABLE orders (id text PRIMARY KEY, status text, parcels int)")
        self.server = _Server(("127.0.0.1", 0), _Handler)
        self.server.orders = self
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.verifiers = {
            "http": {
                "http": {"url": f"http://127.0.0.1:{self.server.server_port}/orders/{{entity}}"}
            },
            "sql": {
                "sql": {"url": database_url, "query": "SELECT * FROM orders WHERE id = :entity"}
            },
        }

    def set(self, order, status, parcels=1):
        self.database.execute(
            "INSERT INTO orders VALUES (%s, %s, %s) ON CONFLICT (id) DO UPDATE SET status ="
            " excluded.status, parcels = excluded.parcels",
            [order, status, parcels],
        )


class _Server(ThreadingHTTPServer):
    request_queue_size = 64  # the default of 5 drops some of a verifier's connections


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        orders = self.server.orders
        orders.paths.append(self.path)
        order = unquote(self.path.removeprefix("/orders/"))
        row = orders.database.execute(
            "SELECT status, parcels FROM orders WHERE id = %s", [order]
        ).fetchone()
        self.send_response(503 if orders.down else orders.errors.get(order, 200 if row else 404))
        self.end_headers()
        self.wfile.write(json.dumps({"status": row[0], "parcels": row[1]} if row else {}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def orders(postgres):
    service = Orders(postgres.create_database())
    yield service
    service.server.shutdown()
    service.server.server_close()
    service.database.close()
