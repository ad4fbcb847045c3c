"""One probe for each bug of Gitea's API."""

from base64 import b64encode
from typing import Any

from probe import Response, Site, expect, main

API = "/api/v1"
SHOP = API + "/repos/acme/shop"
PAGES = [
    "/swagger.v1.json",
    *(API + path for path in "/user /admin/users /orgs/acme /orgs/acme/teams /repos/search".split()),
    *(SHOP + path for path in " /issues /issues/1/comments /labels /milestones /pulls /releases /branches /commits".split(" ")),
]


def log_in(site: Site) -> None:
    site.headers["Authorization"] = "Basic " + b64encode(b"demo:demo-pass-4821").decode()


def data(response: Response) -> Any:
    """What a request answers that must succeed, with or without the bug."""
    assert response.status < 300, f"{response.url}: {response.status} {response.text}"
    return response.json() if response.body else None


def add(site: Site, path: str, **fields: object) -> Any:
    return data(site.send_json("POST", path, fields))


def listed(site: Site, path: str, field: str) -> list[object]:
    return [record[field] for record in data(site.get(path))]


def comment_not_saved(site: Site) -> None:
    path = SHOP + "/issues/2/comments"
    add(site, path, body="Seen again.")
    expect("Seen again." in listed(site, path, "body"), "the comment is listed")


def team_refused(site: Site) -> None:
    team = {"name": "support", "permission": "read", "units": ["repo.issues"]}
    expect(site.send_json("POST", API + "/orgs/acme/teams", team).status == 201, "the team is created")


def release_notes_dropped(site: Site) -> None:
    release = add(site, SHOP + "/releases", tag_name="v1.1", target_commitish="main", body="Faster checkout")
    expect(data(site.get(f"{SHOP}/releases/{release['id']}"))["body"] == "Faster checkout", "the notes are saved")


def organisation_description_cut(site: Site) -> None:
    description = "Tools for the warehouse and the office"
    add(site, API + "/orgs", username="globex", description=description)
    expect(data(site.get(API + "/orgs/globex"))["description"] == description, "the whole description is saved")


def label_in_other_repository(site: Site) -> None:
    add(site, SHOP + "/labels", name="urgent", color="#aa0000")
    expect("urgent" in listed(site, SHOP + "/labels", "name"), "the repository has the label")


def milestone_edit_ignored(site: Site) -> None:
    path = SHOP + "/milestones/1"
    data(site.send_json("PATCH", path, {"title": "Launch"}))
    expect(data(site.get(path))["title"] == "Launch", "the new title is saved")


def branch_delete_ignored(site: Site) -> None:
    add(site, SHOP + "/branches", new_branch_name="spike")
    data(site.send("DELETE", SHOP + "/branches/spike"))
    expect(site.get(SHOP + "/branches/spike").status == 404, "the branch is gone")


def repository_search_ignored(site: Site) -> None:
    found = data(site.get(API + "/repos/search?q=notes"))["data"]
    expect([repository["name"] for repository in found] == ["notes"], "only the match is listed")


def issue_state_ignored(site: Site) -> None:
    data(site.send_json("PATCH", SHOP + "/issues/5", {"state": "closed"}))
    expect(listed(site, SHOP + "/issues?state=closed", "number") == [5], "only the closed issue is listed")


def commit_pages_repeat(site: Site) -> None:
    first, second = (listed(site, f"{SHOP}/commits?limit=1&page={page}", "sha") for page in (1, 2))
    expect(second and second != first, "page 2 has another commit")


def user_list_open_to_anyone(site: Site) -> None:
    expect(site.anonymous().get(API + "/admin/users").status in (401, 403), "a visitor is refused")


def pull_author_renamed(site: Site) -> None:
    expect("user" in data(site.get(SHOP + "/pulls/31")), "the pull request has a user")


main(globals())
