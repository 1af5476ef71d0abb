"""The demo's project, and the change that a scripted agent makes to it."""

import os

_ROUTES = '''\
"""The public API."""

from api.app import app, orders


@app.get("/orders")
def list_orders(request):
    return orders.of(request.customer)


@app.post("/orders")
def place_order(request):
    order = orders.add(request.customer, request.json["items"])
    return {"id": order.id}, 201
'''
_LIMITS = '''\
"""A limit on the requests of each API key."""

from api.app import TooManyRequests, counters

PER_MINUTE = 100


def allow(request):
    # The counters: {store}
    if counters.add(request.key, expires=60) > PER_MINUTE:
        raise TooManyRequests(retry_after=60)
    return request.customer
'''
FILES = {"api/routes.py": _ROUTES, "uv.lock": "version = 1\n"}
NOTE = "api/limits.py", 5, "Read this from the settings"


def with_rate_limits(store: str) -> dict[str, str]:
    routes = _ROUTES.replace("orders\n", "orders\nfrom api.limits import allow\n", 1)
    return {
        "api/routes.py": routes.replace("request.customer", "allow(request)"),
        "api/limits.py": _LIMITS.format(store=" ".join(store.split())),
        "uv.lock": 'version = 1\n\n[[package]]\nname = "limits"\n',
    }


def with_the_note_addressed(store: str) -> dict[str, str]:
    limits = with_rate_limits(store)["api/limits.py"].replace(
        "counters\n", "counters, settings\n", 1
    )
    return {"api/limits.py": limits.replace("= 100", '= settings.get("per_minute", 100)')}


def write(folder: str, files: dict[str, str]) -> None:
    for name, text in files.items():
        os.makedirs(os.path.dirname(path := os.path.join(folder, name)), exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
