import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import panel as pn
from bokeh.document import Document
from panel.io import document as panel_document
from panel.io.state import set_curdoc

from isopleth_app.mends import mend_panel
from isopleth_app.parts.controls import Menu

mend_panel()


class Connection:
    """A socket whose writes end when the test says so."""

    protocol = SimpleNamespace(create=lambda _, events: events)

    def __init__(self):
        self._socket, self.sent, self.written = self, [], asyncio.Future()

    def write(self, msg):
        self.sent += msg
        return [self.written]


def test_a_message_queued_as_the_last_write_ends_is_sent(monkeypatch):
    monkeypatch.setitem(panel_document.extra_socket_handlers, Connection, Connection.write)

    async def race():
        document, connection = Document(), Connection()
        panel_document.schedule_write_events(document, [connection], ["first"])
        await asyncio.sleep(0)
        connection.written.set_result(None)
        panel_document.schedule_write_events(document, [connection], ["second"])
        for _ in range(10):
            await asyncio.sleep(0)
        return connection.sent

    with ThreadPoolExecutor(1) as thread:  # the browser's driver may hold this thread's loop
        assert thread.submit(asyncio.run, race()).result() == ["first", "second"]


def test_a_queued_click_asks_for_the_pages_lock():
    document, scheduled, menu = Document(), [], Menu()
    document._session_context = lambda: SimpleNamespace(session=None)
    document.add_next_tick_callback = scheduled.append
    with set_curdoc(document):
        pn.state.execute(partial(menu._event_coroutine, document, None))
    assert [getattr(each, "nolock", False) for each in scheduled] == [False]


def test_a_menu_ignores_a_choice_that_it_no_longer_offers():
    menu = Menu(options={"Automatic: y": "", "Depth": "depth"})
    menu._process_events({"value": "depth"})
    menu._process_events({"value": "Automatic: lat"})
    assert menu.value == "depth"
