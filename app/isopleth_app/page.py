"""The page: a tab for each view, each built when it is first chosen."""

import pkgutil
import sys
from importlib import import_module
from threading import Thread
from typing import Any
from urllib.parse import parse_qs, urlencode

import panel as pn
import panel_material_ui as pmui
from panel.io.resources import LOCAL_DIST
from panel.util import edit_readonly

from isopleth.errors import unknown
from isopleth_app import parts
from isopleth_app.export.menu import ExportMenu
from isopleth_app.library import Library, Source
from isopleth_app.look import PAGE_STYLE, THEME, Look
from isopleth_app.memory import give_back_soon
from isopleth_app.mends import mend_panel
from isopleth_app.parts.address import Address
from isopleth_app.parts.catcher import Catcher
from isopleth_app.parts.keyboard import MenuKeys
from isopleth_app.runner import Runner
from isopleth_app.views import JOBS, imported, view_class
from isopleth_app.views.base import SIDEBAR_WIDTH, View
from isopleth_app.views.data.settings import corrections_in
from isopleth_app.views.data.uploads import PREFIX
from isopleth_app.views.replay.settings import carried_over

Query = dict[str, list[str]]

# A browser learns of custom components when it loads the page. Panel sends one that is defined
# later to a single page, so all are defined now, though the views that use them are not imported.
for _module in pkgutil.iter_modules(parts.__path__, f"{parts.__name__}."):
    import_module(_module.name)
import_module("isopleth_app.views.data.dropper")
# Panel uses HoloViews and pandas once they are in sys.modules, so no thread may be half way in.
import_module("holoviews")
# Beside a busy job, the event loop waits this long for the GIL after each write to a socket.
sys.setswitchinterval(0.001)
mend_panel()


class Dashboard:
    """One browser tab's page. Nothing in it is shared with another, except the library's data."""

    def __init__(self, library: Library) -> None:
        query = _query()
        self._library, self._views = library.for_one_tab(), dict[str, View]()
        self._built_on: dict[str, dict[str, Source]] = {}
        self._look = Look(dark=query.get("theme") == ["dark"])
        self._address = Address(width=0, height=0, margin=0)
        suited = [job for job in JOBS if any(job in source.jobs for source in library.own)]
        asked = query.get("tab", [*suited, *JOBS])[0]
        self._job = asked if asked in JOBS else JOBS[0]
        self._link: tuple[str, Query] | None = None
        """A link's tab and settings, while the Data tab gets its data ready."""
        own_reading = query.get("dataset", [""])[-1].startswith(PREFIX) or corrections_in(query)
        if own_reading and self._job != "data":
            self._link, self._job = (self._job, query), "data"
        self._tabs = _tab_menu(JOBS.index(self._job))
        self._loader, catcher = Runner(), Catcher(width=0, margin=0)
        catcher.param.watch(lambda _: self._tabs.param.update(active=JOBS.index("data")), "caught")
        self._export = ExportMenu(lambda: self._views[self._job])
        self._sidebar = pn.Column(sizing_mode="stretch_width")
        self._main = pn.Column(
            self._loader.status,
            self._export.status,
            sizing_mode="stretch_both",
            styles={"position": "relative"},
        )
        self.page = pmui.Page(
            title="Isopleth",
            header=[
                self._tabs,
                self._address,
                MenuKeys(width=0, margin=0),
                catcher,
                pn.HSpacer(),
                self._export,
            ],
            sidebar=[self._sidebar],
            main=[self._main],
            sidebar_width=SIDEBAR_WIDTH,
            busy_indicator=None,
            dark_theme=self._look.dark,
            theme_config=THEME,
            sx=PAGE_STYLE,
        )
        with edit_readonly(self.page):
            # Left tied to the server's own flag, every event in any browser tab walks this page's
            # whole tree of models twice, which takes a tenth of a second.
            self.page.busy = False
        self.page.param.watch(self._follow_theme, "dark_theme")
        if asked not in JOBS:
            self._loader.status.notice = str(unknown("tab", asked[:100], JOBS))
        served = pn.state.curdoc and pn.state.curdoc.session_context
        if served:
            pn.state.on_session_destroyed(self._close)
            # If the browser is slow to connect, its session is made anew with styles from a CDN.
            pn.state.curdoc.template_variables.setdefault("dist_url", LOCAL_DIST)
        if served and self._job not in imported:  # the browser loads the page meanwhile
            self._loader.submit(lambda _: self._import(query), lambda _: self._open(query))
        else:
            self._open(query)

    def _import(self, query: Query) -> None:
        warm_up = view_class(self._job).warm_up
        if "dataset" not in query:
            Thread(target=warm_up, args=[self._library], daemon=True).start()

    def _open(self, query: Query) -> None:
        clicked = self._tabs.active
        self._choose(self._job, query)
        self._tabs.param.watch(self._follow_tabs, "active")
        self._tabs.active = clicked

    def _choose(self, job: str, query: Query | None = None) -> None:
        """Show a tab. Given a query, or if its data has been read anew, it starts afresh."""
        outdated = job != "data" and self._built_on.get(job) != self._library.private
        with pn.io.hold():
            if self._job in self._views:
                self._views[self._job].hide()  # first, since a view that pauses sets the address
            if job in self._views and (query is not None or outdated):
                earlier = self._discard(job)
                query = earlier if query is None else query
            self._job, self._tabs.active = job, JOBS.index(job)
            for other, view in self._views.items():
                view.sidebar.visible = view.main.visible = other == job
            if job not in self._views:
                self._build(job).open(query or {})
            self._follow_view()

    def _build(self, job: str) -> View:
        view = self._views[job] = view_class(job)(self._library, self._look)
        self._built_on[job] = dict(self._library.private)
        view.param.watch(lambda _: self._follow_view(), "query")
        if job == "data":
            view.param.watch(lambda event: self._go_on(view, event.new, {}), "onward")
            view.param.watch(lambda _: self._follow_link(view), "read")
            view.param.watch(lambda _: self._choose(view.job), "dropped")
        if job == "compare":
            view.param.watch(
                lambda e: self._choose("replay", _as_query(carried_over(self._views, e.new))),
                "replay",
            )
        self._sidebar.append(view.sidebar)
        self._main.append(view.main)
        return view

    def _discard(self, job: str) -> Query:
        view = self._views.pop(job)
        view.close()
        self._sidebar.remove(view.sidebar)
        self._main.remove(view.main)
        return _as_query(view.query)

    def _go_on(self, data: View, job: str, query: Query) -> None:
        chosen = {"target": [data.settings.variable]} if not data.shown.source.entry else {}
        self._choose(job, chosen | query | {"dataset": [data.shown.source.key]})

    def _follow_link(self, data: View) -> None:
        link, self._link, key = self._link, None, data.shown.source.key
        asked_for = link and (key.startswith(PREFIX) or link[1].get("dataset", [key]) == [key])
        if link and asked_for and link[0] in data.shown.source.jobs:
            self._go_on(data, *link)

    def _follow_tabs(self, event: Any) -> None:
        if (job := JOBS[event.new]) != self._job:
            self._link, key = None, self._views[self._job].query.get("dataset")
            first_look = job == "data" and job not in self._views and key
            self._choose(job, {"dataset": [key]} if first_look else None)

    def _follow_theme(self, _: object) -> None:
        self._look.dark = self.page.dark_theme
        if self._views:
            self._follow_view()

    def _follow_view(self) -> None:
        """Bring the Export menu and the address into line with the view."""
        self._export.update()
        if (query := self._views[self._job].query) and not self._link:
            source = self._library.private.get(query.get("dataset", ""))
            read = source.corrections if source and self._job != "data" else {}
            theme = {"theme": "dark"} if self._look.dark else {}
            whole = {"tab": self._job, **query, **read, **theme}
            self._address.query = urlencode(whole, doseq=True)

    def _close(self, _: object) -> None:
        self._loader.close()
        self._export.close()
        for view in self._views.values():
            view.close()
        give_back_soon()


def _query() -> Query:
    given = pn.state.session_args or {}
    return {k: [each.decode(errors="replace") for each in v] for k, v in given.items() if v}


def _as_query(settings: dict[str, Any]) -> Query:
    """Settings as a URL gives them. An empty list stays, since it differs from no choice."""
    filled = {name: "" if value == [] else value for name, value in settings.items()}
    return parse_qs(urlencode(filled, doseq=True), keep_blank_values=True)


def _tab_menu(active: int) -> pmui.TabMenu:
    on_bar = {"color": "#ffffffb3", "&.Mui-selected": {"color": "#fff"}}
    return pmui.TabMenu(
        items=[job.title() for job in JOBS],
        active=active,
        margin=(0, 24),
        height=48,
        sx={"& .MuiTab-root": on_bar, "& .MuiTabs-indicator": {"backgroundColor": "#fff"}},
    )


def page(library: Library) -> pmui.Page:
    """A new page for one browser tab."""
    return Dashboard(library).page
