"""One probe for each bug of amis.

The browser draws each page from a JSON schema, so a probe of what is drawn reads that schema.
"""

import re
from collections.abc import Iterator
from typing import Any

from probe import Response, Site, expect, main

Json = dict[str, Any]

DEPARTMENTS, EMPLOYEES, ASSETS, REPAIRS = (f"/admin/{name}Admin" for name in ("Department", "Employee", "Asset", "Repair"))
PAGES = ["/admin/", "/admin/page/home", DEPARTMENTS, EMPLOYEES, ASSETS, REPAIRS] + [
    f"/admin/auth/{name}Admin" for name in ("User", "Role", "LoginHistory", "CasbinRule")
]
EMPLOYEE = {"person": "林小满", "department_id": 3, "grade": 1, "hired": "2025-03-14"}
ASSET = {"name": "碎纸机", "category": 3, "price": 480.5, "bought": "2025-03-14"}
REPAIR = {"fault": "卡纸", "asset_id": 3, "reported": "2025-03-14 10:30:00"}


def data(response: Response) -> Any:
    """What a request answers that must succeed, with or without the bug."""
    assert response.status == 200 and response.json()["status"] == 0, response.text
    return response.json()["data"]


def log_in(site: Site, user: str = "demo") -> None:
    data(site.send_json("POST", "/admin/auth/form/login/api", {"username": user, "password": "demo-pass-4821"}))


def rows(site: Site, kind: str, query: str = "perPage=100", **filters: object) -> list[Json]:
    return list(data(site.send_json("POST", f"{kind}/list?{query}", filters))["items"])


def add(site: Site, kind: str, fields: Json) -> str:
    return f"{kind}/item/{data(site.send_json('POST', kind + '/item', fields))['id']}"


def read(site: Site, item: str) -> Json:
    return dict(data(site.get(item)))


def nodes(value: object) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from nodes(child)


def table(site: Site, kind: str) -> Json:
    return dict(data(site.send_json("POST", kind, {}))["body"])


def column(site: Site, kind: str, label: str) -> Json:
    return next(entry for entry in table(site, kind)["columns"] if entry["label"] == label)


def cells(site: Site, kind: str, label: str) -> list[object]:
    name = column(site, kind, label)["name"]
    return [row.get(name) for row in rows(site, kind)]


def repair_not_saved(site: Site) -> None:
    data(site.send_json("POST", REPAIRS + "/item", REPAIR | {"fault": "冒烟"}))
    expect("冒烟" in cells(site, REPAIRS, "故障"), "the new repair is listed")


def date_format_refused(site: Site) -> None:
    picker = next(node for node in nodes(table(site, EMPLOYEES)["headerToolbar"]) if node.get("type") == "input-date")
    hired = picker["format"].replace("YYYY", "2025").replace("MM", "03").replace("DD", "14")
    answer = site.send_json("POST", EMPLOYEES + "/item", EMPLOYEE | {"hired": hired})
    expect(answer.json()["status"] == 0, "the picker's date is accepted")


def asset_notes_dropped(site: Site) -> None:
    asset = add(site, ASSETS, ASSET | {"code": "P-1", "notes": "放在前台"})
    expect(read(site, asset)["notes"] == "放在前台", "the notes are saved")


def edit_drops_optional_fields(site: Site) -> None:
    employee = add(site, EMPLOYEES, EMPLOYEE)
    data(site.send_json("PUT", employee, EMPLOYEE | {"extension": "6001"}))
    expect(read(site, employee)["extension"] == "6001", "the extension is saved")


def repair_time_shifted(site: Site) -> None:
    expect(read(site, add(site, REPAIRS, REPAIR))["reported"] == "2025-03-14T10:30:00", "the time is as entered")


def department_duties_cut(site: Site) -> None:
    duties = "负责新员工的入职培训，以及全公司每年两次的安全演练。"
    department = add(site, DEPARTMENTS, {"title": "培训部", "budget": 1000, "duties": duties})
    expect(read(site, department)["duties"] == duties, "the duties are whole")


def employee_in_next_department(site: Site) -> None:
    expect(read(site, add(site, EMPLOYEES, EMPLOYEE))["department_id"] == 3, "the department is the chosen one")


def asset_edit_lost(site: Site) -> None:
    asset = add(site, ASSETS, ASSET | {"code": "P-2"})
    data(site.send_json("PUT", asset, {"name": "装订机"}))
    expect(read(site, asset)["name"] == "装订机", "the new name is saved")


def rows_not_deleted(site: Site) -> None:
    data(site.send("DELETE", add(site, ASSETS, ASSET | {"code": "P-3"})))
    expect("P-3" not in cells(site, ASSETS, "编号"), "the asset is gone")


def asset_search_ignored(site: Site) -> None:
    expect([row["name"] for row in rows(site, ASSETS, name="[~]空调02")] == ["空调02号"], "only the match is listed")


def repair_search_finds_nothing(site: Site) -> None:
    expect(rows(site, REPAIRS, fault="[~]漏水"), "the matches are listed")


def choice_filters_ignored(site: Site) -> None:
    expect({row["category"] for row in rows(site, ASSETS, category=2)} == {2}, "only furniture is listed")


def descending_sort_ignored(site: Site) -> None:
    prices = [row["price"] for row in rows(site, ASSETS, "orderBy=price&orderDir=desc")]
    expect(prices == sorted(prices, reverse=True), "the prices fall")


def pages_overlap(site: Site) -> None:
    first, second = ({row["id"] for row in rows(site, EMPLOYEES, f"page={page}")} for page in (1, 2))
    expect(first.isdisjoint(second), "page 2 has other rows than page 1")


def repair_dialog_shows_neighbour(site: Site) -> None:
    row = rows(site, REPAIRS)[-5]
    expect(read(site, f"{REPAIRS}/item/{row['id']}")["fault"] == row["fault"], "the dialog agrees with the row")


def keeper_column_blank(site: Site) -> None:
    expect(any(cells(site, ASSETS, "保管人")), "keepers are shown")


def department_column_shows_grade(site: Site) -> None:
    expect("市场部" in cells(site, EMPLOYEES, "部门"), "departments are shown")


def repair_cost_nan(site: Site) -> None:
    used = re.findall(r"data\.(\w+)", column(site, REPAIRS, "费用").get("tpl", ""))
    expect(set(used) <= set(rows(site, REPAIRS)[0]), "the cost is worked out from values that the row has")


def buttons_untranslated(site: Site) -> None:
    labels = [node.get("label") for node in nodes(table(site, ASSETS)["headerToolbar"])]
    expect("新增" in labels, "the button is labelled in Chinese")


def export_empty(site: Site) -> None:
    # Without an address of its own, the export holds the rows on show.
    apis = [node["api"] for node in nodes(table(site, ASSETS)["footerToolbar"]) if node["type"] == "export-csv"]
    path = apis[0].removeprefix("post:") if apis else ASSETS + "/list"
    expect(data(site.send_json("POST", path, {}))["items"], "the export has rows")


def list_data_open_to_anyone(site: Site) -> None:
    expect("李晓梅" not in site.anonymous().send_json("POST", EMPLOYEES + "/list", {}).text, "a stranger gets no rows")


def employees_open_to_readers(site: Site) -> None:
    viewer = site.anonymous()
    log_in(viewer, "viewer")
    assert rows(viewer, ASSETS)
    expect("李晓梅" not in viewer.send_json("POST", EMPLOYEES + "/list", {}).text, "viewer gets no employees")


def pages_unstyled(site: Site) -> None:
    sheets = re.findall(r'<link href="([^"]+)" rel="stylesheet"', site.get("/admin/").text)
    expect(all(site.get(sheet).status == 200 for sheet in sheets), "every style sheet loads")


main(globals())
