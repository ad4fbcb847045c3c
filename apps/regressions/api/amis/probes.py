"""One probe for each bug of amis's API, which reports most errors by "status" in an answer of 200."""

from typing import Any

from probe import Response, Site, expect, main

DEPARTMENTS, EMPLOYEES, ASSETS, REPAIRS = (f"/admin/{name}Admin" for name in ("Department", "Employee", "Asset", "Repair"))
PAGES = ["/admin/", *(f"{kind}/item/2" for kind in (DEPARTMENTS, EMPLOYEES, ASSETS, REPAIRS))]


def succeeded(response: Response) -> bool:
    return response.status == 200 and response.json()["status"] == 0


def data(response: Response) -> Any:
    """What a request answers that must succeed, with or without the bug."""
    assert succeeded(response), response.text
    return response.json()["data"]


def log_in(site: Site) -> None:
    data(site.send_json("POST", "/admin/auth/form/login/api", {"username": "demo", "password": "demo-pass-4821"}))


def add(site: Site, kind: str, **fields: object) -> Response:
    return site.send_json("POST", kind + "/item", fields)


def employee_refused(site: Site) -> None:
    answer = add(site, EMPLOYEES, person="林小满", department_id=3, grade=1, hired="2025-03-14")
    expect(succeeded(answer), "the employee is added")


def asset_price_loses_cents(site: Site) -> None:
    asset = data(add(site, ASSETS, name="碎纸机", code="ZC-9001", category=3, price=480.5, bought="2025-03-14"))
    expect(data(site.get(f"{ASSETS}/item/{asset['id']}"))["price"] == 480.5, "the price is kept")


def department_delete_ignored(site: Site) -> None:
    department = data(add(site, DEPARTMENTS, title="档案部", budget=1000))
    data(site.send("DELETE", f"{DEPARTMENTS}/item/{department['id']}"))
    expect(not site.query("app.db", "select id from department where title = '档案部'"), "the department is gone")


def repair_read_gives_previous(site: Site) -> None:
    expect("（07）" in data(site.get(REPAIRS + "/item/7"))["fault"], "repair 7 is read")


def department_without_budget(site: Site) -> None:
    expect(not succeeded(add(site, DEPARTMENTS, title="培训部")), "the department is refused")


def employee_open_to_anyone(site: Site) -> None:
    expect(not succeeded(site.anonymous().get(EMPLOYEES + "/item/2")), "a visitor is refused")


main(globals())
