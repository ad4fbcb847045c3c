"""One probe for each bug of Prefect's API."""

from base64 import b64encode
from typing import Any
from uuid import uuid4

from probe import Response, Site, expect, main

PAGES = [
    f"/api/{path}"
    for path in "openapi.json work_pools/default variables/name/setting_01 deployments/name/load-orders/load-orders-daily".split()
]


def log_in(site: Site) -> None:
    site.headers["Authorization"] = "Basic " + b64encode(b"demo:demo-pass-4821").decode()


def data(response: Response) -> Any:
    """What a request answers that must succeed, with or without the bug."""
    assert response.status < 300, f"{response.url}: {response.status} {response.text}"
    return response.json() if response.body else None


def post(site: Site, path: str, **fields: object) -> Any:
    return data(site.send_json("POST", "/api/" + path, fields))


def deployment_tags_dropped(site: Site) -> None:
    flow = post(site, "flows/", name="pack-parcels")
    deployment = post(site, "deployments/", name="hourly", flow_id=flow["id"], tags=["warehouse"])
    expect(data(site.get(f"/api/deployments/{deployment['id']}"))["tags"] == ["warehouse"], "the tags are saved")


def work_pool_edit_ignored(site: Site) -> None:
    path = "/api/work_pools/nightly"
    data(site.send_json("PATCH", path, {"description": "After midnight"}))
    expect(data(site.get(path))["description"] == "After midnight", "the new description is saved")


def run_filter_ignored(site: Site) -> None:
    runs = post(site, "flow_runs/filter", flow_runs={"state": {"type": {"any_": ["FAILED"]}}})
    expect({run["state_type"] for run in runs} == {"FAILED"}, "only failed runs are listed")


def variable_offset_ignored(site: Site) -> None:
    page = post(site, "variables/filter", sort="NAME_ASC", limit=10, offset=10)
    expect(page[0]["name"] == "setting_11", "the second page starts with the eleventh variable")


def flow_by_name_fails(site: Site) -> None:
    expect(site.get("/api/flows/name/load-orders").status == 200, "the flow is read")


def unknown_variable_deleted(site: Site) -> None:
    expect(site.send("DELETE", f"/api/variables/{uuid4()}").status == 404, "the id is refused")


def queue_priority_is_text(site: Site) -> None:
    queue = data(site.get("/api/work_pools/default/queues/default"))
    expect(isinstance(queue["priority"], int), "the priority is a number")


main(globals())
