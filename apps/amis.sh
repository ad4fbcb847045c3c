#!/usr/bin/env bash
# fastapi-amis-admin 0.7 with fastapi-user-auth, on Baidu's amis 6 (React), in Chinese: departments, staff, assets, repairs.
# Start at /admin/ and log in as demo / demo-pass-4821 (cookie); viewer, same password, may only read assets and repairs.
# Hard for a crawler: hash routes, pages drawn from JSON, lists read by POST, forms in dialogs with drawn selects, date
# pickers and record choosers, a filter panel that starts closed, and icon-only row actions, which one list keeps in its toolbar.
set -euo pipefail
app=${APPS_HOME:-$HOME/.cache/e2e-apps}/amis

install() {
  [[ -x $app/bin/pip ]] || python3 -m venv "$app"
  "$app/bin/pip" install -q --disable-pip-version-check fastapi-amis-admin==0.7.3 fastapi-user-auth==0.7.3 \
    fastapi==0.111.0 pydantic==2.6.4 pydantic-settings==2.2.1 sqlmodel==0.0.19 sqlalchemy==2.0.59 sqlalchemy-database==0.1.2 \
    casbin==1.43.0 passlib==1.9.6 bcrypt==4.0.1 aiosqlite==0.22.1 greenlet==3.5.6 uvicorn==0.58.0
  mkdir -p "$app/cdn"
  cd "$app/cdn"
  # What the pages would fetch from a CDN, in the same layout.
  for package in amis@6.3.0 vue@2.6.14 vue@2.7.14 history@5.3.0; do
    [[ ! -d $package ]] || continue
    archive=$(npm pack --silent "$package")
    tar -xzf "$archive"
    mv package "$package"
    rm "$archive"
  done
  echo '<svg xmlns="http://www.w3.org/2000/svg" width="32" height="32"><circle cx="16" cy="16" r="14" fill="#2468f2"/></svg>' >logo.svg
}

seed() {
  "$app/bin/python" - <<'PY'
from datetime import date, datetime, timedelta
from fastapi_amis_admin.admin import HomeAdmin
from fastapi_user_auth.admin.utils import get_admin_grouping
from fastapi_user_auth.auth.models import CasbinRule, Role, User
from sqlmodel import Session, SQLModel, create_engine
from main import AssetAdmin, RepairAdmin, site
from models import Asset, Category, Department, Employee, Grade, Progress, Repair

engine = create_engine("sqlite:///app.db")
SQLModel.metadata.create_all(engine)
start = datetime(2024, 1, 1, 9)
made = {"create_time": start, "update_time": start}
with Session(engine) as db:
    password = site.auth.get_password_hash("demo-pass-4821")
    for user, nickname, role, name in [("demo", "演示账号", "admin", "管理员"), ("viewer", "访客账号", "reader", "只读")]:
        db.add(User(username=user, nickname=nickname, email=f"{user}@example.com", password=password, **made))
        db.add(Role(key=role, name=name, desc=f"{name}权限", **made))
        db.add(CasbinRule(ptype="g", v0=f"u:{user}", v1=f"r:{role}"))
    def allow(role: str, page: str, *actions: str, group: str = "page") -> None:
        db.add_all(CasbinRule(ptype="p", v0=f"r:{role}", v1=page, v2=action, v3=group, v4="allow") for action in actions)
    for page in [site.unique_id, *(child for _, child in get_admin_grouping(site))]:
        allow("admin", page, "page", "page:*")
    for action in ("list", "filter", "create", "read", "update", "select"):  # The users' fields have rights of their own.
        allow("admin", "Auth>UserAdmin", f"page:{action}:*", group=f"page:{action}")
    allow("reader", site.unique_id, "page")
    allow("reader", site.get_admin_or_create(HomeAdmin).unique_id, "page")
    for page in (AssetAdmin, RepairAdmin):
        allow("reader", site.get_admin_or_create(page).unique_id, "page", "page:list", "page:filter", "page:read")
    for i, name in enumerate("研发 市场 财务 人事 采购 法务 客服 运营 设计 质检 物流 行政".split(), 1):
        db.add(Department(title=f"{name}部", office=f"{i % 3 + 1}号楼{i}层" if i % 5 else None, budget=(i * 7 % 12 + 1) * 50000,
                          duties=f"负责公司的{name}工作。"))
    for i in range(1, 37):
        db.add(Employee(person="王李张刘陈杨赵黄周"[i % 9] + ["建国", "晓梅", "志强", "雨桐"][i % 4], department_id=i % 12 + 1,
                        grade=Grade(i % 3 + 1), hired=date(2019, 3, 1) + timedelta(i * 11 % 37 * 41),
                        extension=str(8000 + i * 7) if i % 6 else None, active=i % 8 > 0))
    for i in range(1, 65):
        kind = ["笔记本", "办公桌", "空调", "台式机", "文件柜", "投影仪"][i % 6]
        db.add(Asset(name=f"{kind}{i:02}号", code=f"ZC-{1000 + i * 13}", category=Category(i % 3 + 1), price=i * 29 % 67 * 120 + 399.5,
                     bought=date(2022, 1, 5) + timedelta(i * 17 % 67 * 9), keeper_id=i % 36 + 1 if i % 7 else None,
                     notes=f"第{i % 4 + 1}批采购。\n保修三年，发票存于财务部。" if i % 2 else None))
    for i in range(1, 46):
        fault = ["无法开机", "异响", "外壳破损", "螺丝松动", "漏水"][i % 5]
        db.add(Repair(fault=f"{fault}（{i:02}）", asset_id=i * 5 % 64 + 1, progress=Progress(i % 3 + 1), reported=start + timedelta(hours=i * 73),
                      cost=i * 19 % 47 * 10 + 35.5 if i % 3 else None, details=f"使用中发现{fault}。\n已通知行政部。"))
    db.commit()
PY
}

serve() {
  local port=${1:?port} data seeded
  data=$(mktemp -d -t e2e-amis.XXXXXX)
  echo "data: $data" >&2
  # Seeding takes as long as starting, so its result is kept for this version of the script.
  seeded=$app/seeded-$(cksum <"$0" | cut -d' ' -f1).db
  cd "$data"
  cp -a "$app"/lib/python3*/site-packages/{fastapi_amis_admin,fastapi_user_auth} .
  ln -s "$app/cdn" cdn
  # The login page's logo is on another host, and has no setting.
  sed -i 's|https://baidu.gitee.io/[^"]*|/cdn/logo.svg|' fastapi_user_auth/admin/admin.py
  cat >models.py <<'PY'
from datetime import date, datetime

from fastapi_amis_admin.models import Field, IntegerChoices
from fastapi_user_auth.mixins.models import PkMixin

class Grade(IntegerChoices):
    junior = 1, "初级"
    middle = 2, "中级"
    senior = 3, "高级"

class Category(IntegerChoices):
    computer = 1, "电脑"
    furniture = 2, "家具"
    appliance = 3, "电器"

class Progress(IntegerChoices):
    waiting = 1, "待处理"
    working = 2, "维修中"
    done = 3, "已完成"

class Department(PkMixin, table=True):
    title: str = Field(title="名称", max_length=40, unique=True)
    office: str | None = Field(None, title="办公地点", max_length=40)
    budget: int = Field(title="年度预算", ge=0)
    duties: str | None = Field(None, title="职责", amis_form_item="textarea")

class Employee(PkMixin, table=True):
    person: str = Field(title="姓名", max_length=40)
    department_id: int = Field(title="部门", foreign_key="department.id")
    grade: Grade = Field(title="职级")
    hired: date = Field(title="入职日期")
    extension: str | None = Field(None, title="分机", max_length=40)
    active: bool = Field(True, title="在职")

class Asset(PkMixin, table=True):
    name: str = Field(title="名称", max_length=60)
    code: str = Field(title="编号", max_length=40, unique=True)
    category: Category = Field(title="类别")
    price: float = Field(title="原值", ge=0)
    bought: date = Field(title="购入日期")
    keeper_id: int | None = Field(None, title="保管人", foreign_key="employee.id")
    notes: str | None = Field(None, title="备注", amis_form_item="textarea")

class Repair(PkMixin, table=True):
    fault: str = Field(title="故障", max_length=60)
    asset_id: int = Field(title="资产", foreign_key="asset.id")
    progress: Progress = Field(Progress.waiting, title="进度")
    reported: datetime = Field(title="报修时间")
    cost: float | None = Field(None, title="费用", ge=0)
    details: str | None = Field(None, title="详情", amis_form_item="textarea")
PY
  cat >main.py <<'PY'
from copy import copy
from functools import wraps

from fastapi import FastAPI, Request
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles
from fastapi_amis_admin import admin
from fastapi_amis_admin.amis import PageSchema, Service, TableColumn
from fastapi_amis_admin.crud.schema import Paginator
from fastapi_amis_admin.utils.pydantic import ModelField
from fastapi_user_auth.admin import AuthAdminSite
from sqlalchemy import Select

from models import Asset, Department, Employee, Repair

# The library keeps one request's page and order in an object that all requests share, so that two users who
# sort at the same moment get each other's order. Tests that run side by side rightly fail on that.
read_paging = Paginator.__call__
Paginator.__call__ = wraps(read_paging)(lambda self, **query: read_paging(copy(self), **query))

class Records(admin.ModelAdmin):
    # A chooser's search inherits the values of the form around it, so no two models may both have a `name`.
    labels = {"department_id": "title", "keeper_id": "person", "asset_id": "name"}

    async def get_form_item_on_foreign_key(self, request: Request, field: ModelField, is_filter: bool = False) -> Service | None:
        if chooser := await super().get_form_item_on_foreign_key(request, field, is_filter):
            chooser.schemaApi.responseData["controls"][0].labelField = self.labels[field.name]
        return chooser

class DepartmentAdmin(Records):
    page_schema = PageSchema(label="部门", icon="fa fa-sitemap")
    model = Department
    search_fields = [Department.title]
    list_filter = [Department.title, Department.office]

class EmployeeAdmin(Records):
    page_schema = PageSchema(label="员工", icon="fa fa-id-card")
    model = Employee
    display_item_action_as_column = True
    fields = [Department.title]
    list_display = [Employee.id, Employee.person, TableColumn(name="department__title", label="部门"),
                    Employee.grade, Employee.hired, Employee.extension, Employee.active]
    search_fields = [Employee.person]
    list_filter = [Employee.person, Employee.grade, Employee.hired]

    async def get_select(self, request: Request) -> Select:
        return (await super().get_select(request)).outerjoin(Department)

class AssetAdmin(Records):
    page_schema = PageSchema(label="资产", icon="fa fa-laptop")
    model = Asset
    display_item_action_as_column = True
    fields = [Employee.person]
    list_display = [Asset.id, Asset.name, Asset.code, Asset.category, Asset.price, Asset.bought,
                    TableColumn(name="employee__person", label="保管人")]
    search_fields = [Asset.name, Asset.code]
    list_filter = [Asset.name, Asset.code, Asset.category, Asset.bought]
    ordering = [Asset.id.desc()]

    async def get_select(self, request: Request) -> Select:
        return (await super().get_select(request)).outerjoin(Employee)

class RepairAdmin(Records):
    page_schema = PageSchema(label="维修单", icon="fa fa-wrench")
    model = Repair
    display_item_action_as_column = True
    fields = [Asset.name]
    list_display = [Repair.id, Repair.fault, TableColumn(name="asset__name", label="资产"),
                    Repair.progress, Repair.reported, Repair.cost]
    search_fields = [Repair.fault]
    list_filter = [Repair.fault, Repair.progress]
    ordering = [Repair.id.desc()]

    async def get_select(self, request: Request) -> Select:
        return (await super().get_select(request)).outerjoin(Asset)

site = AuthAdminSite(admin.Settings(
    site_title="固定资产管理", site_path="/admin", site_icon="/cdn/logo.svg", language="zh_CN", amis_cdn="/cdn",
    database_url_async="sqlite+aiosqlite:///app.db?check_same_thread=False&timeout=10"),
    fastapi=FastAPI(docs_url=None, redoc_url=None))  # This serves /admin/openapi.json.
site.register_admin(DepartmentAdmin, EmployeeAdmin, AssetAdmin, RepairAdmin)
app = FastAPI(openapi_url=None, on_startup=[site.router.startup])
app.mount("/cdn", StaticFiles(directory="cdn/"))
app.add_api_route("/", lambda: RedirectResponse("/admin/"))
site.mount_app(app)
site.auth.backend.attach_middleware(site.fastapi)
PY
  export LANGUAGE=zh_CN
  if [[ -f $seeded ]]; then
    cp "$seeded" app.db
  else
    seed
    cp app.db "$seeded.$$"
    mv "$seeded.$$" "$seeded"
  fi
  [[ -z ${BUG_PATCH:-} ]] || patch -p1 --force --fuzz=0 --quiet <"$BUG_PATCH"
  [[ -z ${BUG_SQL:-} ]] || sqlite3 -bail app.db <"$BUG_SQL"
  exec "$app/bin/python" -m uvicorn --no-access-log --host 127.0.0.1 --port "$port" main:app
}

fingerprint() { # Left out: tokens, the login history, and the tree of pages (g2), which each start writes.
  sqlite3 -readonly -cmd '.timeout 5000' "${1:?data dir}/app.db" "
    select * from department; select * from employee; select * from asset; select * from repair;
    select * from auth_user; select * from auth_role; select * from auth_casbin_rule where ptype != 'g2'" |
    sha256sum | cut -d' ' -f1
}

change() {
  local sql
  case ${3:-} in
    add) sql="
      insert into department (id, title, office, budget) values (0, '安保部', '门卫室', 20000), (null, '战略部', null, 900000);
      insert into employee (id, person, department_id, grade, hired, active) values
        (0, '艾青', 0, 'junior', date(), 1), (null, '郑和平', 5, 'senior', date(), 1);
      insert into asset (name, code, category, price, bought, keeper_id) values
        ('白板', 'ZC-0001', 'furniture', 260, date(), 37), ('冰箱', 'ZC-0002', 'appliance', 1899, date(), null);
      insert into repair (fault, asset_id, progress, reported) values ('按键失灵', 65, 'waiting', datetime()), ('不制冷', 66, 'working', datetime());
      insert into auth_role (key, name, \"desc\", create_time) values ('auditor', '审计', '', datetime()), ('buyer', '买手', '', datetime())" ;;
    rename) sql="
      update department set title = substr('东南西北中新', id + 1, 1) || '区事业部' where id <= 5;
      update employee set person = '孙' || substr('文武双全安康', id + 1, 1) where id <= 5;
      update asset set name = substr('红黄蓝白黑', id - 61, 1) || '色沙发', price = price + 1 where id between 62 and 66;
      update repair set fault = '例行保养' || id, progress = 'done' where id >= 44;
      update auth_role set name = name || '组' where id >= 2" ;;
    delete) sql="
      delete from department where id <= 1;
      delete from employee where id <= 1 or department_id <= 1;
      delete from asset where id in (64, 66);
      update asset set keeper_id = null where keeper_id not in (select id from employee);
      delete from repair where id in (45, 47) or asset_id in (64, 66);
      delete from auth_role where key = 'buyer'" ;;
    *) usage ;;
  esac
  sqlite3 -bail -cmd '.timeout 5000' "${1:?data dir}/app.db" "begin immediate; $sql; commit"
}

usage() {
  echo "usage: $0 install | serve PORT | fingerprint DATA_DIR | change DATA_DIR PORT add|rename|delete" >&2
  exit 2
}

case ${1:-} in
  install | serve | fingerprint | change) "$@" ;;
  *) usage ;;
esac
