"""The page: a tab for each view, each built when it is first chosen."""

from urllib.parse import urlencode

import panel as pn
import panel_material_ui as pmui

from isopleth.errors import unknown
from isopleth_app.library import Library
from isopleth_app.look import PAGE_STYLE, THEME, Look
from isopleth_app.parts.address import Address
from isopleth_app.views.base import SIDEBAR_WIDTH, View
from isopleth_app.views.replay.view import ReplayView

VIEWS: dict[str, type[View]] = {view.job: view for view in (ReplayView,)}


class Dashboard:
    """One browser tab's page. Nothing in it is shared with another, except the library's data."""

    def __init__(self, library: Library) -> None:
        query = _query()
        self._library, self._views = library, dict[str, View]()
        self._look = Look(dark=query.get("theme") == ["dark"])
        self._address = Address(width=0, height=0, margin=0)
        suited = [job for job in VIEWS if any(job in source.jobs for source in library.own)]
        asked = query.get("tab", [*suited, *VIEWS])[0]
        self._job = asked if asked in VIEWS else next(iter(VIEWS))
        self._tabs = _tab_menu(list(VIEWS).index(self._job))
        self._tabs.param.watch(lambda event: self._choose(list(VIEWS)[event.new], {}), "active")
        self._sidebar = pn.Column(sizing_mode="stretch_width")
        self._main = pn.Column(sizing_mode="stretch_both")
        self.page = pmui.Page(
            title="Isopleth",
            header=[self._tabs, self._address],
            sidebar=[self._sidebar],
            main=[self._main],
            sidebar_width=SIDEBAR_WIDTH,
            busy_indicator=None,
            dark_theme=self._look.dark,
            theme_config=THEME,
            sx=PAGE_STYLE,
        )
        self.page.param.watch(self._follow_theme, "dark_theme")
        self._choose(self._job, query)
        if asked not in VIEWS:
            self._views[self._job].complain(str(unknown("tab", asked[:100], VIEWS)))
        if pn.state.curdoc and pn.state.curdoc.session_context:
            pn.state.on_session_destroyed(self._close)

    def _choose(self, job: str, query: dict[str, list[str]]) -> None:
        self._job = job
        with pn.io.hold():
            for other, view in self._views.items():
                view.sidebar.visible = view.main.visible = other == job
                if other != job:
                    view.hide()
            if job not in self._views:
                view = self._views[job] = VIEWS[job](self._library, self._look)
                view.param.watch(lambda _: self._write_address(), "query")
                self._sidebar.append(view.sidebar)
                self._main.append(view.main)
                view.open(query)
            self._write_address()

    def _follow_theme(self, _: object) -> None:
        self._look.dark = self.page.dark_theme
        self._write_address()

    def _write_address(self) -> None:
        if query := self._views[self._job].query:
            theme = {"theme": "dark"} if self._look.dark else {}
            self._address.query = urlencode({"tab": self._job, **query, **theme}, doseq=True)

    def _close(self, _: object) -> None:
        for view in self._views.values():
            view.close()


def _query() -> dict[str, list[str]]:
    given = pn.state.session_args or {}
    return {k: [each.decode(errors="replace") for each in v] for k, v in given.items() if v}


def _tab_menu(active: int) -> pmui.TabMenu:
    on_bar = {"color": "#ffffffb3", "&.Mui-selected": {"color": "#fff"}}
    return pmui.TabMenu(
        items=[view.title for view in VIEWS.values()],
        active=active,
        margin=(0, 24),
        height=48,
        sx={"& .MuiTab-root": on_bar, "& .MuiTabs-indicator": {"backgroundColor": "#fff"}},
    )


def page(library: Library) -> pmui.Page:
    """A new page for one browser tab."""
    return Dashboard(library).page
